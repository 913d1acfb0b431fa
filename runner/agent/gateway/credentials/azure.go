package credentials

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// Azure adds a token from Microsoft Entra ID.
var Azure = &Cloud{
	name: "Azure", needed: []string{"AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"}, optional: []string{"AZURE_AUTHORITY_HOST"},
	open: openAzure,
}

func openAzure(request Request, getenv func(string) string) (_ authorizer, err error) {
	// The operator chose the authority, so Microsoft's public one is not asked to vouch for it.
	var options azcore.ClientOptions
	options.Cloud.ActiveDirectoryAuthorityHost = getenv("AZURE_AUTHORITY_HOST")
	var credential azcore.TokenCredential
	if request.Machine {
		credential, err = azidentity.NewDefaultAzureCredential(
			&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	} else {
		credential, err = azidentity.NewClientSecretCredential(getenv("AZURE_TENANT_ID"), getenv("AZURE_CLIENT_ID"), getenv("AZURE_CLIENT_SECRET"),
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	}
	return bearer(func(ctx context.Context) (string, error) {
		token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{request.Scope}})
		return token.Token, err
	}), err
}
