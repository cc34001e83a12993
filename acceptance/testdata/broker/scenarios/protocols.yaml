apiVersion: rehearse/v1
kind: Scenario
name: a command that fails is run again, over ${protocol}
controller: broker
cases: [{protocol: spdy}, {protocol: websocket}]
env: {PROTOCOL: "${protocol}", JOIN: again}
steps:
  - mock: {name: broker, route: join, replies: [{exitCode: 3, stderr: no quorum}, {}]}
  - fault: {when: {kind: Pod, subresource: exec, nth: 2}, do: error}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {app: broker}}}
  - expect: {object: pod/a, match: {metadata: {annotations: {example.com/member: member-a}}}}
  - expectLog: {message: "exit code 3: no quorum"}
  - expectCalls: {mock: broker, route: join, count: 1, match: {pod: a, container: broker, command: broker-ctl join a, stdin: "role: voter"}}
  - expectCalls: {mock: broker, route: user, count: 1}
