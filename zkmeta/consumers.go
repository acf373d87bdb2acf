package zkmeta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

const consumersPath = "/consumers"

// ConsumerGroup is a group of the old consumer, which Kafka had until 2.0 and
// which coordinates through ZooKeeper. Newer groups are not in ZooKeeper.
type ConsumerGroup struct {
	Name       string
	Members    []Member         // by id
	Partitions []GroupPartition // those with an owner or an offset, by topic and id
	Problems   []error          // znodes that are denied or cannot be decoded
}

// Member is a live consumer.
type Member struct {
	ID           string
	Subscription map[string]int // topic, or pattern of topics, to number of threads
	Pattern      string         // static, white_list or black_list
	Since        time.Time
}

// GroupPartition is a group's owner and committed offset for one partition.
type GroupPartition struct {
	Topic       string
	Partition   int32
	Owner       string // the member's id, a dash and a thread number; empty if none
	MemberID    string // the owner without its thread number
	Offset      int64  // the next to read; -1 if none is committed in ZooKeeper
	CommittedAt time.Time
}

// ConsumerGroups returns the names of the old consumer's groups, in order.
func (c *Client) ConsumerGroups(ctx context.Context) ([]string, error) {
	t, err := c.tree(ctx)
	if err != nil {
		return nil, err
	}
	return t.children(ctx, consumersPath)
}

// ConsumerGroup reads one group. If there is none it returns ErrNotFound.
func (c *Client) ConsumerGroup(ctx context.Context, name string) (ConsumerGroup, error) {
	if err := checkName(name); err != nil {
		return ConsumerGroup{}, fmt.Errorf("%w, so the group is %w", err, ErrNotFound)
	}
	t, err := c.tree(ctx)
	if err != nil {
		return ConsumerGroup{}, err
	}
	root := consumersPath + "/" + name
	if _, err := t.read(ctx, root, readChildren); err != nil {
		return ConsumerGroup{}, err
	}
	var problems problems
	group := ConsumerGroup{Name: name}
	ids, err := t.childPaths(ctx, root+"/ids")
	if err != nil {
		return ConsumerGroup{}, err
	}
	group.Members, err = readAll(ctx, ids, collectProblems(&problems, t.member))
	if err != nil {
		return ConsumerGroup{}, err
	}
	group.Partitions, err = t.groupPartitions(ctx, root, &problems)
	if err != nil {
		return ConsumerGroup{}, err
	}
	group.Problems = problems.sorted()
	return group, nil
}

func (t tree) member(ctx context.Context, memberPath string) (Member, error) {
	member, node, err := load(ctx, t, memberPath, decodeMember)
	member.ID = path.Base(memberPath)
	if node != nil {
		member.Since = time.UnixMilli(node.stat.Ctime)
	}
	return member, err
}

func (t tree) groupPartitions(ctx context.Context, root string, problems *problems) ([]GroupPartition, error) {
	topics, err := readAll(ctx, []string{root + "/owners", root + "/offsets"}, collectProblems(problems, t.childPaths))
	if err != nil {
		return nil, err
	}
	byTopic, err := readAll(ctx, slices.Concat(topics...), collectProblems(problems, t.listedPartitions))
	if err != nil {
		return nil, err
	}
	partitions := slices.Concat(byTopic...)
	slices.SortFunc(partitions, func(a, b GroupPartition) int {
		return cmp.Or(strings.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	read := func(ctx context.Context, p GroupPartition) (GroupPartition, error) {
		return t.ownerAndOffset(ctx, root, p)
	}
	return readAll(ctx, slices.Compact(partitions), collectProblems(problems, read))
}

func (t tree) listedPartitions(ctx context.Context, topicPath string) ([]GroupPartition, error) {
	names, err := t.children(ctx, topicPath)
	var partitions []GroupPartition
	for _, id := range numbered(names) {
		partitions = append(partitions, GroupPartition{Topic: path.Base(topicPath), Partition: id, Offset: -1})
	}
	return partitions, err
}

func (t tree) ownerAndOffset(ctx context.Context, root string, p GroupPartition) (GroupPartition, error) {
	partition := fmt.Sprintf("/%s/%d", p.Topic, p.Partition)
	owner, ownerErr := t.get(ctx, root+"/owners"+partition)
	if ownerErr == nil {
		p.Owner = string(owner.data)
		p.MemberID, _ = splitOwner(p.Owner)
	} else if !isZnodeError(ownerErr) {
		return p, ownerErr
	}
	offset, node, err := load(ctx, t, root+"/offsets"+partition, decodeNumber)
	if err == nil {
		p.Offset, p.CommittedAt = offset, time.UnixMilli(node.stat.Mtime)
	}
	return p, cmp.Or(unlessMissing(err), unlessMissing(ownerErr))
}

// splitOwner cuts at the last dash, since a member's id has dashes of its own.
func splitOwner(owner string) (member, thread string) {
	dash := strings.LastIndexByte(owner, '-')
	if _, ok := parseID(owner[dash+1:]); !ok || dash < 0 {
		return owner, ""
	}
	return owner[:dash], owner[dash+1:]
}

func decodeMember(data []byte) (Member, error) {
	var raw struct {
		Subscription map[string]int
		Pattern      string
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return Member{}, err
	}
	if raw.Subscription == nil {
		return Member{}, errors.New("it has no subscription")
	}
	return Member{Subscription: raw.Subscription, Pattern: raw.Pattern}, nil
}
