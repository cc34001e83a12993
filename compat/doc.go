// Package compat holds the tests that keep what was released working. They see Rehearse only from
// outside: its public packages, its built command and its files. See docs/compatibility.md.
package compat
