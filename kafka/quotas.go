package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// DefaultEntity stands in a [QuotaEntity] for every user, client id or address that has no quota of its own.
const DefaultEntity = "<default>"

// QuotaEntity is whom a quota limits: a user, a client id, both, or an IP address. The other fields are empty.
type QuotaEntity struct{ User, ClientID, IP string }

// entityPart is a field of a [QuotaEntity], with its name in the protocol and in words.
type entityPart struct {
	kind, word string
	name       *string
}

func (e *QuotaEntity) parts() []entityPart {
	return []entityPart{{"user", "user", &e.User}, {"client-id", "client id", &e.ClientID}, {"ip", "IP address", &e.IP}}
}

// String reads "user alice with the default client id".
func (e QuotaEntity) String() string {
	var words []string
	for _, part := range e.parts() {
		if *part.name == DefaultEntity {
			words = append(words, "the default "+part.word)
		} else if *part.name != "" {
			words = append(words, part.word+" "+*part.name)
		}
	}
	return strings.Join(words, " with ")
}

// Quota is one limit. Each broker enforces it by itself.
type Quota struct {
	QuotaEntity
	// Name is such as "producer_byte_rate".
	Name  string
	Value float64
}

// Quotas returns all quotas, sorted. It takes DescribeConfigs on the cluster, and Kafka 2.6.
func (c *Client) Quotas(ctx context.Context) ([]Quota, error) {
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.DescribeClientQuotasResponse, error) {
		reply, err := wire.Do[*kmsg.DescribeClientQuotasResponse](ctx, c.pool, addr, kmsg.NewPtrDescribeClientQuotasRequest())
		if errors.Is(err, errors.ErrUnsupported) {
			return nil, nil // an answer, and no reason to ask the next broker
		}
		return reply, err
	})
	switch {
	case err != nil:
		return nil, err
	case reply == nil:
		return nil, tooOldError("the brokers are too old: reading and setting quotas through them needs Kafka 2.6 or later")
	case reply.ErrorCode != 0:
		return nil, codeError(reply.ErrorCode, "DescribeConfigs", "the cluster", reply.ErrorMessage)
	}
	var quotas []Quota
	var failures []error
	for _, entry := range reply.Entries {
		entity, err := entityOf(entry.Entity)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		for _, value := range entry.Values {
			quotas = append(quotas, Quota{entity, value.Key, value.Value})
		}
	}
	slices.SortFunc(quotas, func(a, b Quota) int {
		return cmp.Or(cmp.Compare(a.IP, b.IP), cmp.Compare(a.User, b.User),
			cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.Name, b.Name))
	})
	return quotas, Partial(failures...)
}

func entityOf(reported []kmsg.DescribeClientQuotasResponseEntryEntity) (entity QuotaEntity, err error) {
	parts := entity.parts()
	for _, got := range reported {
		i := slices.IndexFunc(parts, func(part entityPart) bool { return part.kind == got.Type })
		name := *cmp.Or(got.Name, new(DefaultEntity))
		if i < 0 || name == "" {
			return entity, fmt.Errorf("the quotas of %s %q are left out: kwhere cannot name such an entity", got.Type, name)
		}
		*parts[i].name = name
	}
	return entity, nil
}

// QuotaEdit changes the quotas of one entity that it names, and no others.
type QuotaEdit struct {
	Entity QuotaEntity
	Set    map[string]float64
	Unset  []string
}

// EditQuotas takes AlterConfigs on the cluster.
func (c *Client) EditQuotas(ctx context.Context, edit QuotaEdit) error {
	return c.atController(ctx, c.quotaCall(ctx, edit, false))
}

// ValidateQuotas asks whether [Client.EditQuotas] would succeed. Read-only mode refuses it.
func (c *Client) ValidateQuotas(ctx context.Context, edit QuotaEdit) error {
	return c.atController(ctx, c.quotaCall(ctx, edit, true))
}

func (c *Client) quotaCall(ctx context.Context, edit QuotaEdit, onlyValidate bool) adminCall {
	entry := kmsg.NewAlterClientQuotasRequestEntry()
	for _, part := range edit.Entity.parts() {
		if *part.name == DefaultEntity {
			entry.Entity = append(entry.Entity, kmsg.AlterClientQuotasRequestEntryEntity{Type: part.kind})
		} else if *part.name != "" {
			entry.Entity = append(entry.Entity, kmsg.AlterClientQuotasRequestEntryEntity{Type: part.kind, Name: part.name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(edit.Set)) {
		entry.Ops = append(entry.Ops, kmsg.AlterClientQuotasRequestEntryOp{Key: name, Value: edit.Set[name]})
	}
	for _, name := range edit.Unset {
		entry.Ops = append(entry.Ops, kmsg.AlterClientQuotasRequestEntryOp{Key: name, Remove: true})
	}
	req := kmsg.NewPtrAlterClientQuotasRequest()
	req.Entries, req.ValidateOnly = append(req.Entries, entry), onlyValidate
	return adminCall{key: kmsg.AlterClientQuotas, onlyReads: onlyValidate, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.AlterClientQuotasResponse](ctx, c.pool, addr, req)
		if err != nil || len(reply.Entries) == 0 {
			return err
		}
		return codeError(reply.Entries[0].ErrorCode, "AlterConfigs", "the cluster", reply.Entries[0].ErrorMessage)
	}}
}
