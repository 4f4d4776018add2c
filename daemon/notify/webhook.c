#include <curl/curl.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/clock.h"
#include "notify/delivery.h"

enum {
    TIMEOUT_SECONDS = 10,
    POLL_MILLISECONDS = 100,
};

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

static void prepare(CURL *curl, const char *url, const char *body, struct curl_slist *headers)
{
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "typewatch/" TW_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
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
                                       const atomic_bool *abandon, struct tw_error *error)
{
    CURL *curl = curl_easy_init();
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    const char *body = tw_json_dump(alert);
    CURLcode result = CURLE_OUT_OF_MEMORY;
    long status = 0;
    if (curl && body && headers && curl_slist_append(headers, "Expect:")) {
        prepare(curl, url, body, headers);
        result = perform(curl, abandon);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    if (status / 100 == 2)
        return TW_DELIVERED;
    if (status < 200) {
        tw_fail(error, "%s", curl_easy_strerror(result));
        return TW_DELIVERY_RETRY;
    }
    tw_fail(error, "it answered with status %ld", status);
    return status >= 500 || status == 408 || status == 429 ? TW_DELIVERY_RETRY : TW_DELIVERY_FAILED;
}
