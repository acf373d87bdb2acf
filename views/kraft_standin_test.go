package views

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// standIn has the simulation, which runs as with ZooKeeper, answer as Kafka 4 does.
type standIn struct {
	// replies take the place of the simulation's, and amend changes all others.
	replies map[kmsg.Key]func() kmsg.Response
	amend   func(kmsg.Response)
}

func (s standIn) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	broker, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	client, front := net.Pipe()
	go func() {
		for s.relay(front, broker) == nil {
		}
		_, _ = front.Close(), broker.Close()
	}()
	return client, nil
}

// readFrame returns a message with its size in front.
func readFrame(from io.Reader) ([]byte, error) {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(from, frame); err != nil {
		return nil, err
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	_, err := io.ReadFull(from, frame[4:])
	return frame, err
}

// relay answers one request, which starts with its size, key, version and correlation id.
func (s standIn) relay(client, broker net.Conn) error {
	request, err := readFrame(client)
	if err != nil {
		return err
	}
	key := kmsg.Key(binary.BigEndian.Uint16(request[4:]))
	reply, own := key.Response(), s.replies[key]
	if own != nil {
		reply = own()
	}
	reply.SetVersion(int16(binary.BigEndian.Uint16(request[6:])))
	frame := slices.Concat(make([]byte, 4), request[8:12])
	if reply.IsFlexible() && key != kmsg.ApiVersions {
		frame = append(frame, 0) // no tags
	}
	if own == nil {
		_, _ = broker.Write(request) // the read fails too
		theirs, err := readFrame(broker)
		if err != nil {
			return err
		}
		if reply.ReadFrom(theirs[len(frame):]) != nil { // the answer to an ApiVersions that is too new
			_, err = client.Write(theirs)
			return err
		}
		s.announce(reply)
		s.amend(reply)
	}
	frame = reply.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	_, err = client.Write(frame)
	return err
}

func (s standIn) announce(reply kmsg.Response) {
	if versions, ok := reply.(*kmsg.ApiVersionsResponse); ok {
		versions.ApiKeys = slices.DeleteFunc(versions.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool {
			return s.replies[kmsg.Key(k.ApiKey)] != nil || k.ApiKey == kmsg.LeaderAndISR.Int16()
		})
		for key := range s.replies {
			newest := min(key.Request().MaxVersion(), 9) // from 10 on, OffsetFetch names topics by their ids
			versions.ApiKeys = append(versions.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16(), MaxVersion: newest})
		}
	}
}
