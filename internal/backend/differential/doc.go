// Package differential holds the tests that send the same requests to the in-memory API, to a real
// kube-apiserver and to controller-runtime's fake client, and compare the answers. No answer is
// written by hand. They carry the build tag envtest.
//
// A behaviour is a script in testdata/behaviours:
//
//	=== a stale update conflicts
//	create cm {metadata: {name: a}}
//	merge cm/a {data: {k: v}}
//	update cm/a {metadata: {name: a, resourceVersion: "${1.metadata.resourceVersion}"}}
//
// A step is VERB TARGET [@OPTION...] [BODY], and goes on over indented lines. A line that starts
// with # is a comment.
//
//	VERB    get, create, update, delete; merge, json, strategic and apply, which patch; edit, which
//	        reads the object, merges BODY into it and updates; watch, which reads for two seconds
//	TARGET  KIND[/NAME[/SUBRESOURCE]][?QUERY] with KIND as kubectl takes it, or a URL path
//	BODY    YAML. An object of the target's kind may leave out apiVersion and kind.
//	@ns=N       another namespace, or with no N all of them
//	@as=Table   or PartialObjectMetadata, or PartialObjectMetadataList
//	@protobuf   sends and accepts protobuf
//	@verbatim   sends BODY as it is
//	@Header=V   any request header
//	@pick=PATH  compares only that part of the reply
//	@until=TEXT repeats the step until its status code or reply holds TEXT, for what a real server
//	            does a little later
//	@quiet      is not compared
//
// ${NS} is the behaviour's own namespace, and belongs in the name of anything cluster-scoped.
// ${2.spec.ports.0.port} is a field of the second step's reply. ${REPEAT.N} is N letters.
// ${HOOKS} and ${CA} locate the webhooks of webhooks_test.go.
//
// A line "differs: WHY" makes a behaviour a known difference, which fails the test once it agrees.
// The flag -update rewrites the figures and the list in docs/fidelity.md, and -wording also shows
// where only the words of an error differ.
package differential
