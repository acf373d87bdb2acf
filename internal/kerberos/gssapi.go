package kerberos

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// Name is what brokers call the mechanism.
func (*Login) Name() string { return "GSSAPI" }

// Start begins the exchange of RFC 4752 with the broker on a host.
func (l *Login) Start(ctx context.Context, host string) (first []byte, next func([]byte) (bool, []byte, error), err error) {
	t, err := l.ticketFor(ctx, host)
	if err != nil {
		return nil, nil, err
	}
	token, err := initialToken(t)
	return token, (&conversation{key: t.key}).next, err
}

// initialToken is the token of RFC 4121: [APPLICATION 0] { the mechanism's OID, 01 00, AP-REQ }.
func initialToken(t ticket) ([]byte, error) {
	authenticator, err := types.NewAuthenticator(t.client.realm, types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, t.client.name))
	if err != nil {
		return nil, err
	}
	// The "checksum" is a length of 16, that many zeros for no channel binding, and the flags. Nothing is delegated.
	const bindingSize = 16
	sum := append(binary.LittleEndian.AppendUint32(nil, bindingSize), make([]byte, bindingSize)...)
	sum = binary.LittleEndian.AppendUint32(sum, gssapi.ContextFlagInteg|gssapi.ContextFlagConf)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: sum}
	request, err := messages.NewAPReq(t.Ticket, t.key, authenticator)
	if err != nil {
		return nil, err
	}
	body, err := request.Marshal()
	oid, oidErr := asn1.Marshal(gssapi.OIDKRB5.OID())
	return asn1tools.AddASNAppTag(append(append(oid, 1, 0), body...), 0), errors.Join(err, oidErr)
}

type conversation struct {
	key      types.EncryptionKey
	answered bool
}

// next checks the broker's offer, which only the holder of the service's key can sign, and answers it.
func (c *conversation) next(challenge []byte) (done bool, response []byte, err error) {
	if c.answered {
		return true, nil, nil
	}
	var offer gssapi.WrapToken
	genuine := false
	if offer.Unmarshal(challenge, true) == nil {
		genuine, _ = offer.Verify(c.key, keyusage.GSSAPI_ACCEPTOR_SEAL) // its error only quotes the checksums
	}
	if !genuine {
		return false, nil, errors.New("the server could not prove that it is the Kerberos service for its host")
	}
	const noSecurityLayer = 1 // followed by three bytes of a size that only a layer needs
	answer, err := gssapi.NewInitiatorWrapToken([]byte{noSecurityLayer, 0, 0, 0}, c.key)
	if err != nil {
		return false, nil, err
	}
	c.answered = true
	response, err = answer.Marshal()
	return false, response, err
}
