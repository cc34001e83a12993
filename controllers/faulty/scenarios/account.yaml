apiVersion: rehearse/v1
kind: Scenario
name: a Widget gets an account
controller: call-then-record
given:
  - {apiVersion: v1, kind: Secret, metadata: {name: credentials}, stringData: {token: for-the-mock}}
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {source: credentials}
  - expect: {object: widget/w, match: {status: {account: acct-1}}}
  - expectCalls: {mock: billing, route: open, count: 1}
