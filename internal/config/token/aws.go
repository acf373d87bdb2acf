package token

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
)

// awsTimeout covers a credential process, a single sign-on and a role, one after the other.
const awsTimeout = 30 * time.Second

// AWS signs tokens for Amazon MSK's IAM access control.
type AWS struct {
	Region string
	// Keys, if set, serve in place of Profile. With neither, AWS's usual sources are searched.
	Keys    aws.Credentials
	Profile string
	// Role, if set, is assumed with those credentials.
	Role, SessionName, ExternalID string
}

var mskHost = lazyregexp.New(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com`)

// RegionOf finds the region in the address of an MSK broker, or returns "".
func RegionOf(addr string) string {
	if match := mskHost.FindStringSubmatch(addr); match != nil {
		return match[1]
	}
	return ""
}

// Token signs a request to connect, which is what MSK takes for a token.
func (a AWS) Token(ctx context.Context) (kafka.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, awsTimeout)
	defer cancel()
	keys, err := a.credentials(ctx)
	if err != nil {
		return kafka.Token{}, fmt.Errorf("no AWS credentials: %w", withoutOutput(err))
	}
	value, expiry, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, a.Region, fixed(keys))
	token := kafka.Token{Value: value, Expires: time.UnixMilli(expiry)}
	if keys.CanExpire && keys.Expires.Before(token.Expires) {
		token.Expires = keys.Expires
	}
	return token, err
}

func (a AWS) credentials(ctx context.Context) (aws.Credentials, error) {
	settings := aws.Config{Region: a.Region, Credentials: fixed(a.Keys)}
	if !a.Keys.HasKeys() {
		var err error
		settings, err = config.LoadDefaultConfig(ctx,
			config.WithRegion(a.Region), config.WithSharedConfigProfile(a.Profile), config.WithLogger(logging.Nop{}))
		if err != nil {
			return aws.Credentials{}, err
		}
	}
	if a.Role == "" {
		return settings.Credentials.Retrieve(ctx)
	}
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), a.Role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = cmp.Or(a.SessionName, "kwhere")
		if a.ExternalID != "" {
			o.ExternalID = &a.ExternalID
		}
	}).Retrieve(ctx)
}

// withoutOutput replaces the error of a credential process, which quotes what the process printed.
func withoutOutput(err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return errors.New("the profile's credential_process failed: run it yourself to see why")
	}
	return err
}

func fixed(keys aws.Credentials) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil })
}
