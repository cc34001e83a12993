# The context holds a static rehearse for Linux, and the scenarios. Add a project file and the
# controllers that it names, on a base image with what they need.
FROM scratch
# The user owns the files, so that it can read them whatever the umask was.
COPY --chown=65532:65532 rehearse /rehearse
COPY --chown=65532:65532 scenarios /work/scenarios
WORKDIR /work
USER 65532:65532
ENTRYPOINT ["/rehearse"]
