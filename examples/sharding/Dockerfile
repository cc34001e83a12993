# The context holds a static rehearse for Linux, and the scenarios. Add a project file and the
# controllers that it names, on a base image with what they need.
FROM scratch
COPY rehearse /rehearse
COPY scenarios /work/scenarios
WORKDIR /work
USER 65532:65532
ENTRYPOINT ["/rehearse"]
