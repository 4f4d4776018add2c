#include <ctype.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/clock.h"
#include "base/phrase.h"
#include "notify/chat.h"
#include "notify/delivery.h"

enum {
    TIMEOUT_SECONDS = 10,
    POLL_MILLISECONDS = 100,
};

/* The values of a reply's headers; "" if it has none such. */
struct reply {
    struct tw_phrase retry_after, date;
};

static void take_value(const char *line, size_t size, const char *name, struct tw_phrase *value)
{
    size_t start = strlen(name);
    if (size < start || strncasecmp(line, name, start) != 0)
        return;
    while (start < size && isspace((unsigned char)line[start]))
        start++;
    while (size > start && isspace((unsigned char)line[size - 1]))
        size--;
    *value = tw_text_phrase("%.*s", (int)(size - start), line + start);
}

/* libcurl reads Retry-After itself only from 7.66 on. */
static size_t take_header(char *line, size_t size, size_t count, void *context)
{
    struct reply *reply = context;
    take_value(line, size * count, "Retry-After:", &reply->retry_after);
    take_value(line, size * count, "Date:", &reply->date);
    return size * count;
}

/* Returns whether Retry-After is a number of seconds or a date. A date counts from the reply's
 * own, since the receiver's clock may differ from ours. */
static bool read_pause(const struct reply *reply, double *seconds)
{
    const char *value = reply->retry_after.text;
    char *end;
    *seconds = strtod(value, &end);
    if (end > value && end == value + strspn(value, "0123456789.") && !*end)
        return true;
    time_t then = curl_getdate(value, NULL), now = curl_getdate(reply->date.text, NULL);
    *seconds = difftime(then, now < 0 ? time(NULL) : now);
    return then >= 0;
}

static size_t discard(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes;
    (void)context;
    return size * count;
}

static int keep_from_children(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context;
    (void)purpose;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static void prepare(CURL *curl, const char *url, const char *body, struct curl_slist *headers,
                    struct reply *reply)
{
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "typewatch/" TW_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, keep_from_children);
    /* Clusters set a proxy for the outside world, where this node's loopback is not. */
    if (!getenv("no_proxy") && !getenv("NO_PROXY"))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "localhost,127.0.0.1,::1");
}

static CURLcode perform(CURL *curl, const atomic_bool *abandon)
{
    CURLM *multi = curl_multi_init();
    int running = 1, left;
    if (!multi)
        return CURLE_OUT_OF_MEMORY;
    curl_multi_add_handle(multi, curl);
    while (!*abandon && curl_multi_perform(multi, &running) == CURLM_OK && running) {
        int ready = 0;
        curl_multi_wait(multi, NULL, 0, POLL_MILLISECONDS, &ready);
        if (!ready)
            tw_clock_sleep(0.01); /* the wait returns at once while there is no socket yet */
    }
    const CURLMsg *message = curl_multi_info_read(multi, &left);
    CURLcode result = message ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi, curl);
    curl_multi_cleanup(multi);
    return result;
}

enum tw_delivery tw_deliver_to_webhook(const char *url, json_object *alert,
                                       const atomic_bool *abandon,
                                       struct tw_delivery_failure *failure)
{
    CURL *curl = curl_easy_init();
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    json_object *message = tw_chat_message(alert);
    const char *body = message ? tw_json_dump(message) : NULL;
    struct reply reply = {0};
    CURLcode result = CURLE_OUT_OF_MEMORY;
    long status = 0;
    if (curl && body && headers && curl_slist_append(headers, "Expect:")) {
        prepare(curl, url, body, headers, &reply);
        result = perform(curl, abandon);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    json_object_put(message);
    if (status / 100 == 2)
        return TW_DELIVERED;
    if (status < 200) {
        tw_fail(&failure->error, "%s", curl_easy_strerror(result));
        return TW_DELIVERY_RETRY;
    }
    tw_fail(&failure->error, "it answered with status %ld", status);
    if ((status == 429 || status == 503) && read_pause(&reply, &failure->pause)) {
        tw_fail(&failure->error, "it answered with status %ld and Retry-After: %.40s", status,
                reply.retry_after.text);
        return TW_DELIVERY_PAUSE;
    }
    return status >= 500 || status == 408 || status == 429 ? TW_DELIVERY_RETRY : TW_DELIVERY_FAILED;
}
