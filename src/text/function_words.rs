//! Words that say nothing of a subject, in any kind of text.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::WordHash;

const ENGLISH: &str = "\
    a an the this that these those each every either neither some any no all both few many much more most less least \
    other others another such own same several enough \
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers \
    herself it its itself they them their theirs themselves one anyone anybody anything everyone everybody everything \
    someone somebody something nobody nothing none \
    who whom whose which what when where why how whoever whatever whichever whenever wherever whether \
    am is are was were be been being have has had having do does did done doing \
    can cannot could may might must shall should will would ought \
    isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't couldn't won't wouldn't shouldn't \
    mustn't ain't i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll it'll \
    they're they've they'd they'll \
    about above across after against along amid among around as at before behind below beneath beside besides between \
    beyond by despite down during except for from in inside into like near of off on onto out outside over per since \
    than through throughout till to toward towards under unlike until up upon via with within without \
    and but or nor so yet if unless because although though while whereas however therefore thus hence moreover \
    furthermore meanwhile nevertheless otherwise instead \
    not only just also too very quite rather almost even still already again ever never always often sometimes \
    here there then now once soon else perhaps maybe indeed really yes etc \
    say says said saying told mr mrs ms";

const CHINESE: &str = "\
    的 地 得 之 了 着 过 所 吗 呢 吧 啊 呀 啦 嘛 哦 哇 么 罢了 而已 的话 似的 等 等等 \
    我 你 您 他 她 它 咱 我们 你们 他们 她们 它们 咱们 自己 自身 本人 大家 人家 别人 他人 彼此 们 \
    这 那 此 该 其 某 各 每 本 另 这个 那个 这些 那些 这样 那样 这么 那么 这里 那里 这儿 那儿 这种 那种 这次 那次 \
    这位 这一 这是 这时 那时 此次 此时 此前 此后 此外 如此 其中 其他 其它 其余 某些 某个 某某 各个 各种 各自 每个 另外 \
    谁 哪 啥 何 什么 怎么 怎样 怎么样 如何 为何 为什么 哪里 哪个 哪些 多少 是否 \
    是 有 为 在 于 从 自 由 向 往 朝 对 把 被 将 给 让 使 以 按 据 比 跟 同 与 和 及 至 到 当 因 \
    对于 关于 至于 由于 为了 除了 按照 依照 根据 通过 经过 随着 沿着 自从 针对 作为 以及 及其 \
    或 而 且 并 但 却 则 若 如 即 虽 或者 或是 还是 而且 并且 但是 可是 然而 不过 只是 而是 因为 所以 因此 因而 \
    于是 从而 进而 如果 假如 要是 即使 即便 哪怕 虽然 尽管 无论 不论 不管 只要 只有 除非 否则 既然 不仅 不但 \
    甚至 何况 况且 然后 接着 同时 以便 以免 总之 例如 比如 \
    不 没 未 无 非 别 很 太 更 最 挺 较 都 也 还 又 再 就 才 只 仅 已 曾 正 刚 便 仍 均 皆 亦 \
    没有 不是 不会 不能 不要 就是 也是 都是 还有 非常 十分 特别 比较 相当 更加 尤其 已经 曾经 正在 将要 即将 刚刚 \
    仍然 依然 一直 总是 往往 常常 几乎 大约 也许 或许 大概 似乎 其实 确实 当然 究竟 到底 终于 仅仅 一定 \
    能 会 可 要 应 能够 可以 可能 应该 应当 必须 需要 \
    上 下 中 里 内 外 前 后 时 来 去 之前 之后 之间 之中 之一 以前 以后 以来 以上 以下 当中 左右 时候 \
    一 个 些 种 位 一个 一些 一种 一样 一起 一下 一点 一般 一切 所有 任何 有些 有的 许多 很多 不少 \
    说 称 表示 认为 进行 加以 予以 目前 现在 当时 据悉 来说 而言";

static WORDS: LazyLock<FxHashSet<WordHash>> =
    LazyLock::new(|| ENGLISH.split(' ').chain(CHINESE.split(' ')).map(WordHash::of).collect());

/// Whether a normalised, unstemmed word is a function word of Chinese or English.
pub fn is_function_word(word: &str) -> bool {
    WordHash::of(word).is_function_word()
}

impl WordHash {
    pub(super) fn is_function_word(self) -> bool {
        WORDS.contains(&self)
    }
}
