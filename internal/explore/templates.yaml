- {apiVersion: v1, kind: ConfigMap}
- {apiVersion: v1, kind: Secret}
- {apiVersion: v1, kind: ServiceAccount}
- {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- {apiVersion: v1, kind: Pod, spec: &pod {containers: [{name: main, image: foreign}]}}
- apiVersion: apps/v1
  kind: Deployment
  spec: &workload
    selector: {matchLabels: {app: foreign}}
    template: {metadata: {labels: {app: foreign}}, spec: *pod}
- {apiVersion: apps/v1, kind: StatefulSet, spec: *workload}
- {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
- {apiVersion: batch/v1, kind: Job, spec: &job {template: {spec: {<<: *pod, restartPolicy: Never}}}}
- {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@yearly", jobTemplate: {spec: *job}}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: foreign}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: foreign}}}}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: foreign, port: {number: 80}}}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {matchLabels: {app: foreign}}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: &role {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: foreign}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: *role}
