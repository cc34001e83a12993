// Package controllers holds no code of its own. Below it are the reference controllers, foo and
// mailgun, and the faulty ones that the checks are tried on.
package controllers
