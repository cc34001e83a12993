version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # Ginkgo and Gomega are designed for dot imports.
      - path: _test\.go
        linters: [revive, staticcheck]
        text: dot.import
      # Every step has these methods, which the interfaces that they implement describe.
      - path: internal/engine/step/
        linters: [revive]
        text: exported method \w+\.(Traits|Subject|Expand|Marshal|Lint|Play) should have comment
      # Responses in tests come from memory, or end with the test's server.
      - path: _test\.go
        linters: [bodyclose]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
