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
  - {match: 'idempotent: .*changed secret/login', verdict: real, because: 'it watches only the deletion of its Secrets, so an edit stays until it restarts'}
  - {match: 'converges: .*spec.template.immutable', verdict: real, because: 'its update copies the data, type and metadata, and not immutable'}
jobset:
  - {match: 'recovers: .*job/batch-part-\d is missing', verdict: real, because: a finished JobSet deletes the Jobs that its cache shows as active}
  - {match: 'recovers: after the fault healed.*replicatedJobsStatus', verdict: real, rare: true, because: it counts the Jobs that are left after that deletion}
  - {match: 'preserves: .*deleted job/batch-part', verdict: real, because: it deletes a Job of the last attempt by name and hits that of the new one}
  - {match: 'recovers: jobset/batch does not match', verdict: real, because: the error of the status update is dropped}
  - {match: 'recovers: after the fault healed.*type=Suspended', verdict: real, rare: true, because: a JobSet that completes before the condition is cleared stays suspended}
  - {match: 'recovers: after the restore', verdict: intended, because: its restarts and past conditions are kept only in status}
  - {match: 'alive: .*nil pointer', verdict: real, because: 'it reads spec.network, which its webhook fills in only on a create'}
  - {match: 'converges: .*job/batch-part-\d is not as it was', verdict: intended, because: a suspended Job gets the change when it is resumed}
  - {match: 'warning repairs: service/batch', verdict: intended, because: it only creates its Service}
kuberay:
  - {match: 'converges: .*numOfHosts.*service/lab-headless exists', verdict: real, because: it creates the headless Service and has no code to delete it}
  - {match: 'converges: .*worker-\* exists', verdict: real, because: 'it looks only at the groups in the spec, so the pods of a removed one stay'}
  - {match: 'converges: .*pod/lab-.* is not as it was', verdict: intended, because: running pods are not replaced when their template changes}
  - {match: 'cleanup: .*gcs-ft-redis-cleanup-finalizer', verdict: real, because: it removes that finalizer only while fault tolerance is on}
  - {match: 'converges: .*service/lab-head-svc is not', verdict: intended, because: it only creates its Service}
  - {match: 'warning repairs: service/lab-head-svc', verdict: intended, because: it only creates its Service}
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
  - {match: 'converges: .*spec.podTemplate', verdict: intended, because: a running pod is not replaced when its template changes}
  - {match: 'warning settles: .*must not contain dots', verdict: real, because: 'its Service takes the name of the Sandbox, which may have dots'}
rabbitmq:
  - {match: 'converges: .*ipFamilyPolicy', verdict: real, because: 'it sends no policy, and the server then keeps the old one'}
  - {match: 'converges: .*minReadySeconds', verdict: real, because: it writes the field only while the override has it}
  - {match: 'converges: .*spec.service.annotations', verdict: intended, because: it keeps annotations that others may have put there}
  - {match: 'warning converges: .*storageClassName', verdict: intended, because: the claim templates of a StatefulSet cannot change}
  - {match: 'warning repairs: configmap', verdict: real, because: 'it parses the file that it finds before it writes its own, and stops if that fails'}
  - {match: 'warning repairs: statefulset', verdict: intended, because: it never scales a cluster down}
  - {match: 'warning settles: .*must not contain dots', verdict: real, because: 'its Services take the name of the cluster, which may have dots'}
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
