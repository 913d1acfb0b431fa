package gh

import "testing"

func TestOnlyGitHubsOwnAddressesAreAttachments(t *testing.T) {
	const id = "0a1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d"
	for web, addresses := range map[string]map[string]bool{
		"https://github.com": {
			"https://github.com/user-attachments/assets/" + id:                                     true,
			"HTTPS://GitHub.com/demo/calc/assets/17/" + id:                                         true,
			"https://private-user-images.githubusercontent.com/17/4-" + id + ".png?jwt=x":          true,
			"https://user-images.githubusercontent.com/17/4-" + id + ".png":                        true,
			"https://github-production-user-asset-6210df.s3.amazonaws.com/17/4-" + id + ".png?X=y": true,
			"http://github.com/user-attachments/assets/" + id:                                      false,
			"https://github.com:8443/user-attachments/assets/" + id:                                false,
			"https://github.com.images.example/user-attachments/assets/" + id:                      false,
			"https://github.com@images.example/user-attachments/assets/" + id:                      false,
			"https://github.com/eve/x/raw/main/" + id + ".png":                                     false,
			"https://github.com/user-attachments/assets/" + id + "/../../../eve/x/raw/main/a.png":  false,
			"https://raw.githubusercontent.com/17/4-" + id + ".png":                                false,
			"https://camo.githubusercontent.com/17/4-" + id + ".png":                               false,
		},
		"https://git.example": {
			"https://git.example/storage/user/5/files/" + id:                  true,
			"https://media.git.example/user/5/files/" + id + "?token=x":       true,
			"https://pages.git.example/user/5/files/" + id:                    false,
			"https://github.com/user-attachments/assets/" + id:                false,
			"https://user-images.githubusercontent.com/17/4-" + id + ".png?x": false,
		},
	} {
		client := &Client{app: &App{options: Options{WebURL: web}}}
		for address, want := range addresses {
			if found, got := client.Attachment(address); got != want || got && found.ID != id {
				t.Errorf("on %s, %s gives %+v", web, address, found)
			}
		}
	}
}
