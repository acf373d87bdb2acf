package zkmeta

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
)

func sized(content string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(content)))) + content
}

func TestTheLibrarySeesNoZxid(t *testing.T) {
	stream := func(zxid string) string {
		return sized(strings.Repeat("g", 37)) + sized("xid1"+zxid+"code") +
			sized("xid2"+zxid+"code"+strings.Repeat("body", 3000)) + sized("xid3"+zxid+"code!")
	}
	whole := func(r io.Reader) io.Reader { return r }
	pieces := []func(io.Reader) io.Reader{whole, iotest.OneByteReader, iotest.HalfReader}
	for _, arriving := range pieces {
		for _, asked := range pieces {
			conn := &guardedSocket{in: bufio.NewReader(arriving(strings.NewReader(stream("ZXIDZXID"))))}
			equal(t, string(must(io.ReadAll(asked(conn)))(t)), stream(strings.Repeat("\x00", 8)))
		}
	}
}

func TestWatchesAreNeverAskedForAgain(t *testing.T) {
	ours, servers := net.Pipe()
	getData, setWatches := sized("xid1\x00\x00\x00\x04path"), sized("xid2\x00\x00\x00\x65paths")
	go func() {
		socket := guard(ours)
		defer socket.Close()
		for _, packet := range []string{getData, setWatches, getData} {
			if n, err := io.WriteString(socket, packet); n != len(packet) || err != nil {
				t.Errorf("wrote %d bytes of %q: %v", n, packet, err)
			}
		}
	}()
	equal(t, string(must(io.ReadAll(servers))(t)), getData+getData)
}

func TestRepliesOnWhichTheLibraryPanicsEndOnlyTheSession(t *testing.T) {
	t.Parallel()
	// Version 0, the timeout, session 1 and no password.
	greeting := func(timeout string) string {
		return sized("\x00\x00\x00\x00" + timeout + "\x00\x00\x00\x00\x00\x00\x00\x01" + "\x00\x00\x00\x00")
	}
	noTimeout, shortEvent := []string{greeting("\x00\x00\x00\x00")}, []string{greeting("\x00\x01\x00\x00"), sized("\xff\xff\xff\xff")}
	for _, replies := range [][]string{noTimeout, shortEvent} {
		addr := serve(t, func(conn net.Conn) {
			for _, reply := range replies {
				_, _ = conn.Read(make([]byte, 4096))
				_, _ = io.WriteString(conn, reply)
			}
			_, _ = io.Copy(io.Discard, conn)
		})
		_, err := open(t, Config{Connect: addr}).Brokers(t.Context())
		equal(t, err, ErrUnreachable)
		mentions(t, err, "not ZooKeeper's")
	}
}
