# yaml-language-server: $schema=../.rehearse/schema.json
apiVersion: rehearse/v1
kind: Scenario
name: the samples are created, changed and deleted
controller: notes
tags: [create, update, delete]
steps:
  - apply:
      apiVersion: notes.example.com/v1
      kind: Note
      metadata: {name: sample}
      spec: {text: hello}
  # Say here what the controller should have done, such as:
  # - expect: {object: deployment/NAME, ownedBy: note.notes.example.com/sample}
  - patch:
      object: note.notes.example.com/sample
      merge: {metadata: {labels: {stage: changed}}}
  - expect:
      object: note.notes.example.com/sample
      match: {metadata: {labels: {stage: changed}}}
  - delete: note.notes.example.com/sample
  - expectGone: note.notes.example.com/sample
