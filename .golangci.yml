version: "2"

run:
  relative-path-mode: gomod

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    generated: strict
    presets:
      - std-error-handling

  settings:
    govet:
      enable:
        - nilness
        - unusedwrite
    nolintlint:
      require-explanation: true
      require-specific: true

    # The layers of docs/architecture.md. Tests may reach across them. A strict
    # rule admits only what it allows; a lax one admits what it does not deny,
    # and the longer prefix wins. A trailing $ means that package alone. Within
    # one list no entry may be a prefix of another: depguard then misses imports.
    depguard:
      rules:
        kernel:
          list-mode: strict
          files:
            - ${base-path}/kernel/*.go
            - ${base-path}/kernel/internal/**
            - "!$test"
          allow:
            - $gostd
            - github.com/frametide/frametide/internal/tape$
            - github.com/frametide/frametide/kernel/internal/

        drivers:
          list-mode: lax
          files:
            - ${base-path}/kernel/**
            - "!$test"
          allow:
            - github.com/frametide/frametide/internal/
            - github.com/frametide/frametide/kernel
          deny:
            - pkg: github.com/frametide/frametide/
              desc: a driver builds on the kernel and the shared encodings alone
            - pkg: google.golang.org/
              desc: gRPC and protobuf stop at the server
            - pkg: github.com/golang/protobuf
              desc: gRPC and protobuf stop at the server
            - pkg: github.com/grpc-ecosystem/
              desc: gRPC and protobuf stop at the server

        # Drivers import these, so they must not bring in anything that a driver may not.
        encodings:
          list-mode: strict
          files:
            - ${base-path}/internal/cube/**
            - ${base-path}/internal/face/**
            - ${base-path}/internal/material/**
            - ${base-path}/internal/tape/*.go
            - ${base-path}/internal/vox/**
            - "!$test"
          allow:
            - $gostd
            - github.com/frametide/frametide/internal/cube$
            - github.com/frametide/frametide/internal/material$

        # Drivers import the store too, and it knows none of them.
        store:
          list-mode: lax
          files:
            - ${base-path}/internal/store/*.go
            - "!$test"
          allow:
            - github.com/frametide/frametide/internal/cube$
            - github.com/frametide/frametide/internal/durable$
          deny:
            - pkg: github.com/frametide/frametide/
              desc: the store builds on the cube encoding and durable files alone
            - pkg: google.golang.org/
              desc: gRPC and protobuf stop at the server

        internal:
          list-mode: lax
          files:
            - ${base-path}/internal/**
            - "!${base-path}/internal/store/storetest/**" # It makes realistic chunks with the chunk driver.
            - "!$test"
          allow:
            - github.com/frametide/frametide/internal/
            - github.com/frametide/frametide/proto/
          deny:
            - pkg: github.com/frametide/frametide/
              desc: what both the server and the clients import must depend on neither

        proto:
          list-mode: lax
          files:
            - ${base-path}/proto/**
            - "!$test"
          deny:
            - pkg: github.com/frametide/frametide/
              desc: the contract depends on nothing of ours

        server:
          list-mode: lax
          files:
            - ${base-path}/server/**
            - "!$test"
          allow:
            - github.com/frametide/frametide/internal/
            - github.com/frametide/frametide/kernel
            - github.com/frametide/frametide/proto/
            - github.com/frametide/frametide/server
          deny:
            - pkg: github.com/frametide/frametide/
              desc: the server builds on the kernel and the contract alone

        no-transport:
          list-mode: lax
          files:
            - ${base-path}/server/internal/world/**
            - ${base-path}/server/internal/session/**
            - ${base-path}/server/internal/registry/**
            - ${base-path}/server/internal/capacity/**
            - "!$test"
          deny:
            - pkg: google.golang.org/grpc
              desc: worlds, sessions and the registry know no transport
            - pkg: net/http
              desc: worlds, sessions and the registry know no transport
            - pkg: github.com/frametide/frametide/server/internal/cluster
              desc: a cluster is reached only through registry.Placement
            - pkg: github.com/frametide/frametide/kernel/chunks
              desc: a driver is reached only through world.Driver
            - pkg: github.com/frametide/frametide/kernel/assets
              desc: a driver is reached only through world.Driver

        clients:
          list-mode: lax
          files:
            - ${base-path}/clients/**
            - "!${base-path}/clients/go/frametidetest/**"
            - "!$test"
          allow:
            - github.com/frametide/frametide/clients/
            - github.com/frametide/frametide/internal/
            - github.com/frametide/frametide/proto/
          deny:
            - pkg: github.com/frametide/frametide/
              desc: a client knows the server only by its contract

        testkit-stays-in-tests:
          list-mode: lax
          files:
            - ${base-path}/clients/**
            - "!${base-path}/clients/go/frametidetest/**"
            - "!$test"
          deny:
            - pkg: github.com/frametide/frametide/clients/go/frametidetest
              desc: the test kit would link the server into every client

        testkit:
          list-mode: lax
          files:
            - ${base-path}/clients/go/frametidetest/**
            - "!$test"
          allow:
            - github.com/frametide/frametide/clients/
            - github.com/frametide/frametide/internal/
            - github.com/frametide/frametide/proto/
            - github.com/frametide/frametide/server$
          deny:
            - pkg: github.com/frametide/frametide/
              desc: the test kit may add only the server to what a client imports

        examples:
          list-mode: lax
          files:
            - ${base-path}/examples/**
            - "!${base-path}/examples/scene/**" # It makes an asset for the others, with internal/vox.
            - "!${base-path}/examples/pathfinder/**"
            - "!$test"
          allow:
            - github.com/frametide/frametide/clients/
          deny:
            - pkg: github.com/frametide/frametide/
              desc: an example shows what a user can do with a client alone

        embedding-example:
          list-mode: strict
          files:
            - ${base-path}/examples/pathfinder/**
            - "!$test"
          allow:
            - $gostd
            - github.com/frametide/frametide/kernel$
            - github.com/frametide/frametide/kernel/chunks$
            - github.com/frametide/frametide/server$
