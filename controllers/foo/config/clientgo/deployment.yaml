apiVersion: apps/v1
kind: Deployment
metadata: {name: foo-controller, namespace: foo-system}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: foo-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foo-controller}
    spec:
      serviceAccountName: foo-controller
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: foo-controller:dev
          imagePullPolicy: IfNotPresent
          args: [--leader-elect, "--metrics-bind-address=:8080", "--health-probe-bind-address=:8081"]
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            initialDelaySeconds: 15
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
