apiVersion: rehearse/v1
kind: Scenario
name: a command that hangs is given up, over ${protocol}
controller: broker
cases: [{protocol: spdy}, {protocol: websocket}]
env: {PROTOCOL: "${protocol}"}
steps:
  - mock: {name: broker, route: ensure, replies: [{break: hang}, {break: drop}, {}]}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {app: broker}}}
  - expect: {object: pod/a, match: {metadata: {annotations: {example.com/member: member-a}}}}
    within: 5m
  - expectLog: {message: context deadline exceeded}
  - expectCalls: {mock: broker, route: ensure, count: 3}
