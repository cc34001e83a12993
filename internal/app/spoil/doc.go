// Package spoil holds one test: it makes typing mistakes in passing scenarios, and wants none that
// changes a scenario's meaning to pass without a word.
//
//	go test ./internal/app/spoil -v -spoil.count 3000 -spoil.seed 2
package spoil
