package credentials

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"sluice/awsrole"
)

// AWS signs requests with Signature Version 4.
var AWS = &Cloud{
	name: "AWS", needed: []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}, optional: []string{"AWS_SESSION_TOKEN"}, open: openAWS,
}

func openAWS(request Request, getenv func(string) string) (authorizer, error) {
	var provider aws.CredentialsProvider = credentials.NewStaticCredentialsProvider(
		getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"), getenv("AWS_SESSION_TOKEN"))
	if request.Machine {
		provider = awsrole.Keys(request.Region)
	}
	signer := v4.NewSigner()
	return func(ctx context.Context, r *http.Request, body []byte) ([]string, error) {
		keys, err := provider.Retrieve(ctx)
		if err != nil {
			return nil, err
		}
		err = signer.SignHTTP(ctx, keys, r, fmt.Sprintf("%x", sha256.Sum256(body)), request.Scope, request.Region, time.Now())
		return []string{keys.SecretAccessKey, keys.SessionToken}, err
	}, nil
}
