apiVersion: rehearse/v1
kind: Scenario
name: a greeting follows its subject
controller: greeter
steps:
  - apply: {apiVersion: example.com/v1, kind: Greeting, metadata: {name: hi}, spec: {who: world}}
  - expect: {object: configmap/hi, ownedBy: greeting/hi, match: {data: {text: "Hello, world!"}}}
  - patch: {object: greeting/hi, merge: {spec: {who: moon}}}
  - expect: {object: configmap/hi, match: {data: {text: "Hello, moon!"}}}
  - delete: greeting/hi
  - expectGone: configmap/hi
