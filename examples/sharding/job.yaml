# Explores in three pods. Each takes its shard from JOB_COMPLETION_INDEX and prints its report.
apiVersion: batch/v1
kind: Job
metadata:
  name: rehearse
spec:
  completionMode: Indexed
  completions: 3 # as many as --shard says
  parallelism: 3
  # A shard with findings exits 1. It is not tried again, and the others go on.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      # Each shard has an API server of its own, in memory, and needs nothing of this cluster's.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: rehearse
          image: rehearse-scenarios:dev
          imagePullPolicy: IfNotPresent
          args: [explore, scenarios, --shard=3, --json=-, --quiet]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
