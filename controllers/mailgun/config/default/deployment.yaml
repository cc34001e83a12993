apiVersion: apps/v1
kind: Deployment
metadata: {name: mailgun-controller, namespace: mailgun-system}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: mailgun-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mailgun-controller}
    spec:
      serviceAccountName: mailgun-controller
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: mailgun-controller:dev
          imagePullPolicy: IfNotPresent
          args: [--leader-elect, "--metrics-bind-address=:8080", "--health-probe-bind-address=:8081"]
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          # The Secret holds MAILGUN_DOMAIN, MAILGUN_API_KEY and MAIL_RECIPIENT. Without it the
          # controller still starts, to name in its log what is missing.
          envFrom:
            - secretRef: {name: mailgun, optional: true}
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
