/* chat.h: an alert as a webhook gets it. Users choose the names in its line, so a chat service must
 * find no mention, link or formatting there. Any thread. */
#ifndef TW_NOTIFY_CHAT_H
#define TW_NOTIFY_CHAT_H

#include "base/json.h"

/* A copy of the alert with its line escaped: in `text` for Slack and Mattermost, and in `content`
 * for Discord. `plain_text` has it as it was. NULL without memory. */
json_object *tw_chat_message(const json_object *alert);

#endif
