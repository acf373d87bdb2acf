package zkmeta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

const brokersPath = "/brokers/ids"

// NoBroker stands where there is no leader or no controller.
const NoBroker int32 = -1

// Broker is the registration of a live broker.
type Broker struct {
	ID        int32
	Rack      string
	Epoch     int64      // changes each time that the broker registers
	Since     time.Time  // when it did
	Endpoints []Endpoint // in the order of advertised.listeners
	Err       error      // why the znode could not be read; the broker is alive all the same
}

// Endpoint is one advertised listener.
type Endpoint struct {
	Listener string
	Protocol string // PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL
	Host     string
	Port     int32
}

// Addr returns host:port.
func (e Endpoint) Addr() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }

// Brokers returns the live brokers, by id.
func (c *Client) Brokers(ctx context.Context) ([]Broker, error) {
	t, err := c.tree(ctx)
	if err != nil {
		return nil, err
	}
	return t.brokers(ctx)
}

func (t tree) brokers(ctx context.Context) ([]Broker, error) {
	names, err := t.children(ctx, brokersPath)
	if err != nil {
		return nil, err
	}
	return readAll(ctx, numbered(names), func(ctx context.Context, id int32) (Broker, error) {
		broker, node, err := load(ctx, t, fmt.Sprint(brokersPath, "/", id), decodeBroker)
		broker.ID, broker.Err = id, err
		if node != nil {
			broker.Epoch, broker.Since = node.stat.Czxid, time.UnixMilli(node.stat.Ctime)
		}
		return broker, err
	})
}

// numbered returns the names that are broker or partition ids, in order.
func numbered(names []string) []int32 {
	var ids []int32
	for _, name := range names {
		if id, ok := parseID(name); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// parseID accepts only the form that Kafka writes, so an id has one name.
func parseID(name string) (int32, bool) {
	id, err := strconv.ParseUint(name, 10, 31)
	return int32(id), err == nil && strconv.FormatUint(id, 10) == name
}

// decodeBroker reads versions 1 to 5. Version 1 has only a host and a port, and
// before version 4 a listener is named after its protocol.
func decodeBroker(data []byte) (Broker, error) {
	var raw struct {
		Host      string
		Port      int32
		Rack      string
		Endpoints []string
		Protocols map[string]string `json:"listener_security_protocol_map"`
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return Broker{}, err
	}
	broker := Broker{Rack: raw.Rack}
	for _, text := range raw.Endpoints {
		endpoint, err := parseEndpoint(text)
		if err != nil {
			return Broker{}, err
		}
		endpoint.Protocol = cmp.Or(raw.Protocols[endpoint.Listener], endpoint.Listener)
		broker.Endpoints = append(broker.Endpoints, endpoint)
	}
	if len(broker.Endpoints) == 0 {
		if raw.Host == "" || raw.Port <= 0 {
			return Broker{}, errors.New("it names no endpoint")
		}
		broker.Endpoints = []Endpoint{{Listener: "PLAINTEXT", Protocol: "PLAINTEXT", Host: raw.Host, Port: raw.Port}}
	}
	return broker, nil
}

func parseEndpoint(text string) (Endpoint, error) {
	listener, addr, _ := strings.Cut(text, "://")
	colon := strings.LastIndexByte(addr, ':')
	port, err := strconv.ParseUint(addr[colon+1:], 10, 16)
	if colon < 0 || err != nil {
		return Endpoint{}, fmt.Errorf("endpoint %q is not NAME://host:port", text)
	}
	return Endpoint{Listener: listener, Host: strings.Trim(addr[:colon], "[]"), Port: int32(port)}, nil
}
