// Package rehearse runs scenarios against Kubernetes controllers.
package rehearse
