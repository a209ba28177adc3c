# Mail and calendar, in a child of each user's own: `comstar google link USER`.
# workspace_mcp.yaml is the better choice.
# Not run at this version. A build of its public source, 0.1.5, ran against a stand-in for Google.
id: google_workspace
transport: stdio_tunnel
alias: google_workspace
npx_package: mcp-server-google-workspace@0.2.6
required_env: [GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET]
adapter: mcp-server-google-workspace # works around faults in its public source
requires_tokens: true
guest_allowed: false
# Every other tool counts as a side effect. The mail and calendar names are from the
# server's public source, version 0.1.5; the Drive names are from the original COMSTAR's skills.
read_only:
  - get_user_email
  - gmail_list_emails
  - gmail_read_email
  - gmail_search_emails
  - calendar_list_calendars
  - calendar_list_events
  - drive_list_files
  - drive_search_files
  - drive_get_file
  - drive_read_file
