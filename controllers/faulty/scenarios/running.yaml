apiVersion: rehearse/v1
kind: Scenario
name: a Deployment runs its Widget's image
controller: stuck-rollout
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {image: "shop:1.4"}
  - expect: {object: deployment/w, match: {status: {readyReplicas: 1}}}
