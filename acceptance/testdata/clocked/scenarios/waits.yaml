apiVersion: rehearse/v1
kind: Scenario
name: a requeue after 10 minutes comes 144 times in a day
controller: clocked
args: [--leader-elect]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: often}, data: {every: 10m}}
  - wait: 24h
  - expect: {object: configmap/often, match: {data: {renewals: "144"}}, within: 1s}
---
apiVersion: rehearse/v1
kind: Scenario
name: a leader renews a certificate after 60 days, and no sooner
controller: clocked
args: [--leader-elect]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: certificate}, data: {validFor: 2160h}}
  - wait: 1439h59m
  - expect: {object: configmap/certificate, match: {data: {notBefore: "2000-01-01", notAfter: "2000-03-31"}}, within: 1s}
  - wait: 1m
  - expect: {object: configmap/certificate, match: {data: {notBefore: "2000-03-01", notAfter: "2000-05-30"}}, within: 1s}
