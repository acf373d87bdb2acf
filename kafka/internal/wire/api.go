package wire

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrReadOnly refuses a request that could change the cluster.
var ErrReadOnly = errors.New("read-only mode is on")

// UnsupportedError says that a broker has no version of a request in common with us.
type UnsupportedError struct {
	Addr    string
	Request string
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("the broker at %s does not support %s requests: they need a newer Kafka", e.Addr, e.Request)
}

func (e *UnsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }

type api struct {
	oldest, newest int16
	onlyReads      bool
}

// apis lists every request that may be sent, and the versions whose shape our
// callers handle. Later versions of Produce, Fetch, OffsetCommit and
// OffsetFetch name topics by id.
var apis = map[kmsg.Key]api{
	kmsg.ApiVersions:                {0, 4, true},  // before v4, features that can be off are left out
	kmsg.Metadata:                   {4, 12, true}, // before v4, asking for a topic creates it
	kmsg.ListOffsets:                {2, 8, true},
	kmsg.OffsetForLeaderEpoch:       {3, 4, true},
	kmsg.Fetch:                      {4, 12, true},
	kmsg.ListGroups:                 {0, 5, true},
	kmsg.DescribeGroups:             {0, 5, true},
	kmsg.ConsumerGroupDescribe:      {0, 1, true},
	kmsg.ShareGroupDescribe:         {0, 1, true},
	kmsg.StreamsGroupDescribe:       {0, 0, true},
	kmsg.DescribeShareGroupOffsets:  {0, 1, true},
	kmsg.OffsetFetch:                {2, 8, true},
	kmsg.DescribeConfigs:            {1, 4, true},
	kmsg.DescribeLogDirs:            {0, 4, true},
	kmsg.DescribeQuorum:             {0, 1, true},
	kmsg.DescribeCluster:            {0, 2, true},
	kmsg.DescribeClientQuotas:       {0, 1, true},
	kmsg.DescribeACLs:               {1, 3, true},
	kmsg.DescribeProducers:          {0, 0, true},
	kmsg.DescribeTopicPartitions:    {0, 0, true},
	kmsg.DescribeTransactions:       {0, 0, true},
	kmsg.ListTransactions:           {0, 0, true},
	kmsg.ListPartitionReassignments: {0, 0, true},
	kmsg.SASLHandshake:              {1, 1, true},
	kmsg.SASLAuthenticate:           {0, 2, true},

	kmsg.FindCoordinator:           {0, 3, false}, // creates __consumer_offsets on a new cluster
	kmsg.Produce:                   {3, 11, false},
	kmsg.InitProducerID:            {0, 4, false},
	kmsg.WriteTxnMarkers:           {0, 1, false},
	kmsg.OffsetCommit:              {2, 9, false},
	kmsg.OffsetDelete:              {0, 0, false},
	kmsg.AlterShareGroupOffsets:    {0, 0, false},
	kmsg.AlterClientQuotas:         {0, 1, false},
	kmsg.DeleteGroups:              {0, 2, false},
	kmsg.CreateTopics:              {2, 7, false},
	kmsg.CreatePartitions:          {0, 3, false},
	kmsg.DeleteTopics:              {1, 5, false},
	kmsg.DeleteRecords:             {0, 2, false},
	kmsg.IncrementalAlterConfigs:   {0, 1, false},
	kmsg.CreateACLs:                {1, 3, false},
	kmsg.DeleteACLs:                {1, 3, false},
	kmsg.ElectLeaders:              {0, 2, false},
	kmsg.AlterPartitionAssignments: {0, 0, false},
}

// Permit reports whether a kind of request may be sent. Every request passes
// it; callers use it to refuse early.
func (p *Pool) Permit(key kmsg.Key) error {
	api, known := apis[key]
	switch {
	case !known:
		return fmt.Errorf("%s is not a request that kwhere sends", key.Name())
	case p.ReadOnly() && !api.onlyReads:
		return fmt.Errorf("%w, so no %s request is sent", ErrReadOnly, key.Name())
	}
	return nil
}

func (p *Pool) permitRequest(req kmsg.Request) error {
	if metadata, ok := req.(*kmsg.MetadataRequest); ok && metadata.AllowAutoTopicCreation {
		return errors.New("kwhere never lets a Metadata request create a topic")
	}
	return p.Permit(kmsg.Key(req.Key()))
}

// versions holds a broker's oldest and newest version of each request.
type versions map[kmsg.Key][2]int16

func (v versions) newestInCommon(addr string, key kmsg.Key) (int16, error) {
	ours := apis[key]
	theirs, offered := v[key]
	version := min(ours.newest, theirs[1])
	if !offered || version < max(ours.oldest, theirs[0]) {
		return 0, &UnsupportedError{Addr: addr, Request: key.Name()}
	}
	return version, nil
}
