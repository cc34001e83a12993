# Model-labelled verdicts, from reading each operator's source. The first pattern that matches
# "SEVERITY CHECK: MESSAGE" counts. A real bug must be found unless it is rare.
sealed-secrets:
  - {match: 'alive: .*DeletedFinalStateUnknown', verdict: real, because: its delete handler takes a tombstone for a Secret}
  - {match: 'alive: .*index out of range', verdict: real, because: it goes on to use a key that it failed to read}
  - {match: 'recovers: sealedsecret/login does not match', verdict: real, because: a failed status write is logged and not retried}
  - {match: 'recovers: .*observedGeneration', verdict: real, because: the same status write is not retried}
  - {match: 'recovers: .*secret/login is missing', verdict: real, because: its update handler compares specs and not UIDs}
  - {match: 'ownership: .*being deleted', verdict: intended, because: it restores any deleted Secret whose SealedSecret still exists}
  - {match: 'ownership: .*erased a label', verdict: intended, because: the SealedSecret's template is the whole of the labels}
  - {match: 'idempotent: .*changed nothing', verdict: intended, because: it updates the Secret without comparing}
jobset:
  - {match: 'recovers: .*job/batch-part-\d is missing', verdict: real, because: a finished JobSet deletes the Jobs that its cache shows as active}
  - {match: 'recovers: after the fault healed.*replicatedJobsStatus', verdict: real, rare: true, because: it counts the Jobs that are left after that deletion}
  - {match: 'preserves: .*deleted job/batch-part', verdict: real, because: it deletes a Job of the last attempt by name and hits that of the new one}
  - {match: 'recovers: jobset/batch does not match', verdict: real, because: the error of the status update is dropped}
  - {match: 'recovers: after the fault healed.*type=Suspended', verdict: real, rare: true, because: a JobSet that completes before the condition is cleared stays suspended}
  - {match: 'recovers: after the restore', verdict: intended, because: its restarts and past conditions are kept only in status}
kuberay:
  - {match: 'warning recovers: after the fault healed, there are \d of pod', verdict: real, rare: true, because: 'a resumed leader makes a second head, and with two heads it does nothing more'}
  - {match: 'recovers: after the fault healed, there are \d of pod', verdict: real, because: 'it counts pods in its cache, and with two heads it does nothing more'}
  - {match: 'raycluster/lab does not match|with no fault, there are \d of pod', verdict: real, rare: true, because: a second head is made before the first is in its cache}
  - {match: 'warning preserves: .*deleted pod', verdict: intended, because: it scales to the spec that its cache shows}
agent-sandbox:
  - {match: 'ownership: .*deleted pod/box', verdict: real, because: 'with no replicas it deletes any pod of that name, whoever owns it'}
  - {match: 'ownership: .*orphan delete', verdict: real, rare: true, because: it adopts the released pod before it has seen that the Sandbox is going}
  - {match: 'ownership: .*changed pod/box', verdict: intended, because: it adopts a pod of its name that has no controller}
  - {match: 'recovers: .*status.service', verdict: real, because: those fields are set only in the pass that creates the Service}
  - {match: 'warning preserves: .*deleted pod', verdict: intended, because: it scales to the spec that its cache shows}
  - {match: 'idempotent: .*changed nothing', verdict: intended, because: it updates the pod without comparing}
rabbitmq:
  - match: '(cleanup|expect|recovers): .*(rabbitmqcluster/queue, which|still exists|rabbitmqcluster/queue exists)'
    verdict: real
    because: 'it removes its finalizer with CreateOrUpdate, which makes the cluster again if it has gone'
  - {match: 'ownership: .*orphan delete', verdict: real, rare: true, because: it sets itself as the owner of whatever has its children's names}
  - {match: 'ownership: .*did not make', verdict: intended, because: users may supply a Secret under the child's name}
  - {match: 'ownership: .*skipPreStopChecks', verdict: intended, because: it takes every pod with its labels for its own}
  - {match: 'rbac: .*changes owner references', verdict: real, because: it rewrites the owners of objects that it has no right to delete}
  - {match: 'ownership: .*erased a label', verdict: intended, because: the labels of its children are its own to set}
  - {match: 'recovers: .*spec.ports', verdict: real, rare: true, because: the ports are listed from a Go map}
  - {match: 'idempotent: .*changed nothing', verdict: intended, because: it writes whenever its own defaults differ from the server's}
