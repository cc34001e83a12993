# A Deployment that someone else made, under the name that the scenarios' Foo asks for.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector:
    matchLabels: {app: stranger}
  template:
    metadata:
      labels: {app: stranger}
    spec:
      containers:
        - {name: theirs, image: "nginx:latest", imagePullPolicy: IfNotPresent}
