// Package tutorial holds the Foo and Mailgun controllers with the shortcuts that the well-known
// tutorials take. They pass a happy path, and exploration shows what else they do. Their corrected
// twins are the reference controllers.
package tutorial
