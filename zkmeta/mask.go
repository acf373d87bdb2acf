package zkmeta

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/secrets"
)

// Mask stands in the place of a secret.
const Mask = secrets.Mask

// These patterns match anywhere in an absolute path, since another cluster's
// chroot may lie below ours.
var (
	tokenFolder  = `/(?:delegation_token/tokens|kafka-acl/DelegationToken|kafka-acl-extended/prefixed/DelegationToken)`
	holdsTokens  = lazyregexp.New(tokenFolder + `$`)
	tokenInPath  = lazyregexp.New(tokenFolder + `/[^/]+`)
	secretFolder = lazyregexp.New(`/(?:config/(?:users|brokers|topics|clients|ips)|delegation_token/[^/]+)/`)
	tokenChange  = lazyregexp.New(`/delegation_token/token_changes/[^/]+$`)
	aclChange    = lazyregexp.New(`/kafka-acl(?:-extended)?-changes/[^/]+$`)
	// Registrations hold no secret, but name topics and hosts such as "password-resets".
	registration = lazyregexp.New(`^/(?:brokers|consumers/[^/]+)/ids/[^/]+$`)
)

var (
	tokenStandIn  = lazyregexp.New(`^token-[0-9a-f]{12}$`)
	tokenResource = lazyregexp.New(`(?i)^(delegation_?token:)(.+)$`)
	tokenType     = lazyregexp.New(`(?i)"delegation_?token"`)
)

// maskTokenID replaces a delegation token's id, from which its HMAC derives,
// with a name that tells tokens apart and does not give the id away.
func maskTokenID(id string) string {
	if id == "*" || tokenStandIn.MatchString(id) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("token-%x", sum[:6])
}

func maskPath(path string) string {
	return tokenInPath.ReplaceAllStringFunc(path, func(token string) string {
		name := strings.LastIndexByte(token, '/') + 1
		return token[:name] + maskTokenID(token[name:])
	})
}

// maskData returns data with its secrets replaced. Where it cannot tell which
// part is the secret, it replaces the whole.
func maskData(path string, data []byte) []byte {
	switch {
	case len(data) == 0:
		return data
	case tokenChange.MatchString(path):
		return []byte(maskTokenID(string(data)))
	case aclChange.MatchString(path):
		return maskACLChange(data)
	case registration.MatchString(path):
		return data
	}
	if bytes.ContainsAny(data, "{[") && json.Valid(data) && bytes.TrimSpace(data)[0] != '"' {
		return maskJSON(data, secrets.IsName)
	}
	if secretFolder.MatchString(path) || secrets.Within(string(data)) {
		return []byte(Mask)
	}
	return data
}

func maskACLChange(data []byte) []byte {
	if match := tokenResource.FindSubmatch(data); match != nil {
		return []byte(string(match[1]) + maskTokenID(string(match[2])))
	}
	if !tokenType.Match(data) {
		return data
	}
	if !json.Valid(data) {
		return []byte(Mask)
	}
	return maskJSON(data, func(key string) bool { return key == "name" })
}

// maskJSON replaces the values of secret keys at any depth, and strings that
// hold a secret, and keeps every other byte. The data must be valid JSON.
func maskJSON(data []byte, isSecret func(key string) bool) []byte {
	var masked []byte
	copied := 0
	in := json.NewDecoder(bytes.NewReader(data))
	in.UseNumber()
	for {
		start := int(in.InputOffset())
		token, err := in.Token()
		if err != nil {
			return append(masked, data[copied:]...)
		}
		text, isString := token.(string)
		end := int(in.InputOffset())
		isKey := isString && bytes.HasPrefix(bytes.TrimLeft(data[end:], " \t\r\n"), []byte(":"))
		switch {
		case isKey && isSecret(text):
			var value json.RawMessage
			if in.Decode(&value) != nil {
				return []byte(Mask)
			}
			end = int(in.InputOffset())
			start = end - len(value)
		case isString && !isKey && secrets.Within(text):
			start += bytes.IndexByte(data[start:], '"')
		default:
			continue
		}
		masked = append(append(masked, data[copied:start]...), `"`+Mask+`"`...)
		copied = end
	}
}
