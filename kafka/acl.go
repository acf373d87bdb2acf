package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrNoAuthorizer says that the brokers keep no access rules, and allow everything.
var ErrNoAuthorizer = errors.New("the brokers have no authorizer (authorizer.class.name), so everyone may do everything")

// ACL is one access rule. Types and operations are spelled as in Kafka's
// documentation; one that is newer than this package is its code in decimal.
type ACL struct {
	// Principal is such as "User:alice"; "User:*" is everyone.
	Principal string
	// Host is a client's IP address, or "*".
	Host string
	// Operation is Read, Write, DescribeConfigs, All and so on.
	Operation string
	Deny      bool
	// ResourceType is Topic, Group, Cluster, TransactionalId, DelegationToken or User.
	ResourceType string
	// ResourceName is a prefix if Prefixed; otherwise "*" is every name.
	ResourceName string
	Prefixed     bool
}

// Compare orders by resource, then by principal, with denials first.
func (a ACL) Compare(b ACL) int {
	return cmp.Or(
		cmp.Compare(a.ResourceType, b.ResourceType), cmp.Compare(a.ResourceName, b.ResourceName), cmp.Compare(a.pattern(), b.pattern()),
		cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.permission(), b.permission()),
		cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Host, b.Host))
}

func (a ACL) pattern() kafkago.PatternType {
	if a.Prefixed {
		return kafkago.PatternTypePrefixed
	}
	return kafkago.PatternTypeLiteral
}

func (a ACL) permission() kafkago.ACLPermissionType {
	if a.Deny {
		return kafkago.ACLPermissionTypeDeny
	}
	return kafkago.ACLPermissionTypeAllow
}

// codeNames is indexed by the protocol's codes. Those below 2 mean "unknown" and "any".
type codeNames []string

var (
	aclResourceTypes = codeNames{2: "Topic", "Group", "Cluster", "TransactionalId", "DelegationToken", "User"}
	aclOperations    = codeNames{2: "All", "Read", "Write", "Create", "Delete", "Alter", "Describe", "ClusterAction",
		"DescribeConfigs", "AlterConfigs", "IdempotentWrite", "CreateTokens", "DescribeTokens", "TwoPhaseCommit"}
)

func (n codeNames) name(code int8) string {
	if code < 2 || int(code) >= len(n) {
		return strconv.Itoa(int(code))
	}
	return n[code]
}

func (n codeNames) code(name string) (code int8, ok bool) {
	if i := slices.Index(n, name); i >= 2 {
		return int8(i), true
	}
	number, err := strconv.ParseInt(name, 10, 8)
	return int8(number), err == nil && number >= 2
}

// entry refuses a rule with an empty field, which in a deletion would match anything.
func (a ACL) entry() (kafkago.ACLEntry, error) {
	resourceType, typeKnown := aclResourceTypes.code(a.ResourceType)
	operation, operationKnown := aclOperations.code(a.Operation)
	if !typeKnown || !operationKnown || a.Principal == "" || a.Host == "" || a.ResourceName == "" {
		return kafkago.ACLEntry{}, fmt.Errorf("the rule %+v is incomplete", a)
	}
	return kafkago.ACLEntry{
		ResourceType: kafkago.ResourceType(resourceType), ResourceName: a.ResourceName, ResourcePatternType: a.pattern(),
		Principal: a.Principal, Host: a.Host, Operation: kafkago.ACLOperationType(operation), PermissionType: a.permission(),
	}, nil
}

// ACLs returns every rule, sorted, or [ErrNoAuthorizer].
func (c *Client) ACLs(ctx context.Context) ([]ACL, error) {
	req := &kafkago.DescribeACLsRequest{Filter: kafkago.ACLFilter{
		ResourceTypeFilter: kafkago.ResourceTypeAny, ResourcePatternTypeFilter: kafkago.PatternTypeAny,
		Operation: kafkago.ACLOperationTypeAny, PermissionType: kafkago.ACLPermissionTypeAny,
	}}
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kafkago.DescribeACLsResponse, error) {
		return c.pool.Client(addr).DescribeACLs(ctx, req)
	})
	if err != nil {
		return nil, err
	}
	var acls []ACL
	for _, resource := range reply.Resources {
		for _, rule := range resource.ACLs {
			acls = append(acls, ACL{
				Principal: rule.Principal, Host: rule.Host, Operation: aclOperations.name(int8(rule.Operation)),
				Deny:         rule.PermissionType == kafkago.ACLPermissionTypeDeny,
				ResourceType: aclResourceTypes.name(int8(resource.ResourceType)), ResourceName: resource.ResourceName,
				Prefixed: resource.PatternType == kafkago.PatternTypePrefixed,
			})
		}
	}
	slices.SortFunc(acls, ACL.Compare)
	return acls, orNoAuthorizer(fromKafkaGo(reply.Error, "Describe", "the cluster"))
}

// CreateACLs adds rules. One that is there already is no error.
func (c *Client) CreateACLs(ctx context.Context, acls []ACL) error {
	req := &kafkago.CreateACLsRequest{}
	for _, acl := range acls {
		entry, err := acl.entry()
		if err != nil {
			return err
		}
		req.ACLs = append(req.ACLs, entry)
	}
	return orNoAuthorizer(c.atController(ctx, adminCall{key: kmsg.CreateACLs, send: func(addr string) error {
		reply, err := c.pool.Client(addr).CreateACLs(ctx, req)
		if err != nil {
			return err
		}
		return aclErrors(reply.Errors)
	}}))
}

// DeleteACLs removes exactly the given rules: a "*" in one matches only a "*".
func (c *Client) DeleteACLs(ctx context.Context, acls []ACL) error {
	req := &kafkago.DeleteACLsRequest{}
	for _, acl := range acls {
		e, err := acl.entry()
		if err != nil {
			return err
		}
		req.Filters = append(req.Filters, kafkago.DeleteACLsFilter{
			ResourceTypeFilter: e.ResourceType, ResourceNameFilter: e.ResourceName, ResourcePatternTypeFilter: e.ResourcePatternType,
			PrincipalFilter: e.Principal, HostFilter: e.Host, Operation: e.Operation, PermissionType: e.PermissionType,
		})
	}
	return orNoAuthorizer(c.atController(ctx, adminCall{key: kmsg.DeleteACLs, send: func(addr string) error {
		reply, err := c.pool.Client(addr).DeleteACLs(ctx, req)
		if err != nil {
			return err
		}
		var errs []error
		for _, result := range reply.Results {
			errs = append(errs, result.Error)
			for _, match := range result.MatchingACLs {
				errs = append(errs, match.Error)
			}
		}
		return aclErrors(errs)
	}}))
}

func aclErrors(errs []error) error {
	for i, err := range errs {
		errs[i] = fromKafkaGo(err, "Alter", "the cluster")
	}
	return Partial(errs...)
}

func orNoAuthorizer(err error) error {
	if hasCode(err, kerr.SecurityDisabled) {
		return ErrNoAuthorizer
	}
	return err
}
