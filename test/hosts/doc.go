// Package hosts tests Belay inside the real agent hosts, as a person would use
// it: the built programs, installed by belay setup, with a scripted model in
// place of a real one.
//
// The tests run on Linux, once .ci/hosts has installed the hosts under the
// directory that BELAY_TEST_HOSTS names. They run as an ordinary user, in
// namespaces where loopback is the only network and which no process outlives.
// Hosts exit with 0 after a refused call, so the tests assert on the files
// that a run leaves behind, and on what the model was sent.
package hosts
