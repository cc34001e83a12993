apiVersion: notes.example.com/v1
kind: Note
metadata: {name: sample}
spec: {text: hello}
