# docker build -t frametide .
# docker run --rm -p 127.0.0.1:7700:7700 -v frametide:/data frametide serve --insecure
#
# A published port needs the server to listen beyond the container's loopback,
# where anyone who reaches it would control it. So it starts only with tokens, or
# with --insecure. See docs/security.md.

ARG GO_IMAGE=docker.io/library/golang:1.26

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/frametide ./cmd/frametide \
    && mkdir /out/data

FROM scratch
COPY --from=build /out/frametide /frametide
# TLS to etcd, PostgreSQL or a token issuer is checked against these, unless a flag names others.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV FRAMETIDE_LISTEN=:7700 FRAMETIDE_HTTP=:7701 FRAMETIDE_DATA=/data
VOLUME /data
EXPOSE 7700 7701
# The check reads the server's environment, so set its address and TLS there and not by flag.
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m CMD ["/frametide", "health"]
ENTRYPOINT ["/frametide"]
CMD ["serve"]
