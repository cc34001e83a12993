// Package acceptance tries the rehearse command as a new user would, on controllers that know nothing
// of it. Run its tests with `make test-acceptance`.
package acceptance
