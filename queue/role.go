package queue

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"sluice/awsrole"
)

// roleKeys gets short-lived keys from the cloud for the role of a "pod" or a "machine", and renews them.
// The library picks their source by the process's own variables, so they must fit the role that was asked for:
// a pod whose role is missing must not get its node's.
func roleKeys(role, region string) (*credentials.Credentials, error) {
	inPod := awsrole.InPod()
	source := &credentials.IAM{Region: region, Client: awsrole.Client()}
	switch role = strings.ToLower(role); {
	case role != "pod" && role != "machine":
		return nil, fmt.Errorf("its role must be pod or machine, not %q", role)
	case role == "pod" && !inPod:
		return nil, errors.New("it has role=pod, and neither AWS_WEB_IDENTITY_TOKEN_FILE nor AWS_CONTAINER_CREDENTIALS_FULL_URI is set: " +
			"give the pod's service account a role, and start the pod again")
	case role == "machine" && inPod:
		return nil, errors.New("it has role=machine, and this pod has a role of its own: use role=pod")
	case role == "machine":
		source.Endpoint = strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		source.Endpoint = os.Getenv("AWS_ENDPOINT_URL_STS")
	}
	keys := credentials.New(source)
	if _, err := keys.GetWithContext(nil); err != nil {
		return nil, fmt.Errorf("the %s's role gives no key (%w): check that it has a role, and may reach the service that gives its keys", role, err)
	}
	return keys, nil
}
