"""What deliverability adds to the catalog."""

import re

from ensue.catalog.declarations import ConnectionKind, Feature
from ensue.catalog.fields import Field
from ensue.outbound.signing import check_secret

# The region goes into a host name, so it must be a region and nothing else: `sns.s3-us-west-2.…` would be a bucket.
_TOPIC = re.compile(r"arn:(aws|aws-us-gov|aws-cn):sns:([a-z]{2}(?:-[a-z]+){1,2}-[0-9]{1,2}):[0-9]{12}:[\w-]{1,256}")


def sns_host(topic_arn: str) -> str:
    if not (match := _TOPIC.fullmatch(topic_arn)):
        raise ValueError("a topic's ARN looks like arn:aws:sns:us-east-1:123456789012:bounces")
    return f"sns.{match[2]}.amazonaws.com" + (".cn" if match[1] == "aws-cn" else "")


SES_REPORTS = ConnectionKind(
    "ses_reports",
    "The SNS topic on which Amazon SES reports deliveries, bounces and complaints.",
    (Field("topic_arn", required=True, description="Messages of any other topic are refused.", check=sns_host),),
    shown=("topic_arn",),
)

RESEND_REPORTS = ConnectionKind(
    "resend_reports",
    "The webhook on which Resend reports deliveries, bounces and complaints.",
    (Field("secret", description="`whsec_…`. Until it is set, every request is refused.", check=check_secret),),
)

FEATURE = Feature(
    connections=(SES_REPORTS, RESEND_REPORTS), sweepers=("ensue.features.messaging.deliverability.reports:sweep",)
)
