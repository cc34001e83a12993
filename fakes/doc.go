// Package fakes is a Kubernetes API in memory, and fake clientsets that are backed by it.
//
// [Backend] is what scenarios run on by default. For plain unit tests there is a [Cluster], whose
// rest.Config works with any client or manager:
//
//	cluster, err := fakes.NewCluster(fakes.Options{CRDs: []string{"config/crd/bases"}})
//	defer cluster.Close()
//	c, err := client.New(cluster.Config(), client.Options{})
//
// Tests that use generated fake clientsets keep them. [Attach] moves their objects into the
// cluster and sends their calls there, so that Actions and prepended reactors work as before, and
// the objects gain UIDs, conflicts, defaults, validation and garbage collection:
//
//	kube, foos := kubefake.NewClientset(deployment), foofake.NewSimpleClientset(foo)
//	err = fakes.Attach(cluster.Config(), kube, foos)
//
// A Cluster starts no goroutine and opens no socket. A request returns only when all that follows
// from it is done, so a test can delete an owner and see its dependents gone on the next line.
package fakes
