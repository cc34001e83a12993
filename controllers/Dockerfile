# hack/image.sh prepares the context: a static controller, and CA roots for those that call out.
FROM scratch
COPY root/ /
USER 65532:65532
ENTRYPOINT ["/controller"]
