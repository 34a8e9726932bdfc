// Package matrixtest holds the tests that run `fabscope matrix` over TCP, in network namespaces.
package matrixtest
