apiVersion: rehearse/v1
kind: Scenario
name: expressions
controller: foo
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: site}
      spec: {deploymentName: front, replicas: 2}
  - capture: {as: before, object: deployment/front, path: metadata.uid}
  - expect:
      object: deployment/front
      ownedBy: foo/site
      cel:
        - self.status.observedGeneration == self.metadata.generation
        - "!has(self.spec.paused)"
        - self.spec.template.spec.containers.all(c, !has(c.command) && c.name == 'nginx')
  - delete: deployment/front
  - expect: {object: deployment/front, cel: "self.metadata.uid != '${before}'"}
  - expect:
      object: foo/site
      match: {status: {conditions: [{type: Synced, status: "True"}]}}
      cel: self.status.conditions.all(c, c.status != 'False')
