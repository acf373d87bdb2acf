package apache

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Ports come from below the ephemeral range. An ephemeral port could be given to an outgoing connection while a JVM is still
// starting, or while a broker is down.
const firstPort, lastPort = 20000, 32000

var handedOut sync.Map

// FreeAddress returns a loopback host:port that nothing listens on, and never the same one twice.
func FreeAddress() (string, error) {
	var err error
	for range 200 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(lastPort-firstPort))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		var listener net.Listener
		listener, err = net.Listen("tcp", address)
		if err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("no free port on 127.0.0.1: %w", err)
}

func freeAddresses(n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		var err error
		addresses[i], err = FreeAddress()
		if err != nil {
			return nil, err
		}
	}
	return addresses, nil
}
