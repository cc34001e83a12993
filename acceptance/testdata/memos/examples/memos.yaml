# The webhook refuses the first, which is the shorter.
{apiVersion: memos.example.com/v1, kind: Memo, metadata: {name: draft}, spec: {text: a}}
---
{apiVersion: memos.example.com/v1, kind: Memo, metadata: {name: shopping}, spec: {text: bread}}
