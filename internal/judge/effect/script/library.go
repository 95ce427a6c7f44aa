package script

import (
	"strings"
	"sync"
)

// A library is the functions and methods that a language is known to have.
type library struct {
	functions, methods map[string]function
}

// A row gives several names, with spaces between them, to one function. A name
// that ends in a dot is a prefix for those after it.
type row struct {
	does  function
	names string
}

func index(rows []row) map[string]function {
	functions := make(map[string]function, 4*len(rows))
	for _, row := range rows {
		prefix := ""
		for name := range strings.FieldsSeq(row.names) {
			if strings.HasSuffix(name, ".") {
				prefix = name
			} else {
				functions[prefix+name] = row.does
			}
		}
	}
	return functions
}

// libraries holds each dialect's library, made when first needed.
var libraries sync.Map

func libraryOf(d *dialect) *library {
	if made, ok := libraries.Load(d); ok {
		return made.(*library)
	}
	rows := map[*dialect]func() []row{
		&python: pythonRows, &javascript: javascriptRows, &perl: perlRows, &ruby: rubyRows, &php: phpRows, &awk: awkRows,
	}
	made := &library{index(rows[d]()), index(methodRows())}
	libraries.Store(d, made)
	return made
}

// methodRows are known by their names alone, in every language.
func methodRows() []row {
	return []row{
		{onPath(removeFile), "unlink"},
		{onPath(removeTree), "rmtree remove_tree"},
		{onPath(writeFile), "write_text write_bytes"},
		{onPath(readFile), "read_text read_bytes"},
		{onKnownPath(openFile), "open"},
		{onKnownPath(permit(0)), "chmod"},
		{onKnownPath(moveFile), "rename"},
		{onKnownPath(joinPath), "joinpath"},
		{onKnownPath(mapPath(parent)), "parent dirname"},
		{mapPath(expandHome), "expanduser expand_path"},
		{onKnownPath(absolutePath), "resolve absolute realpath"},
		{onPath(globUnder("")), "glob iterdir children"},
		{onPath(globUnder(deep)), "rglob"},
		{toString, "toString to_s as_posix"},
		{first, "sort reverse uniq flat flatten to_a freeze copy encode __enter__"},
		{decodeIfNamed, "decode unpack unpack1"},
		{opaque, "hexdigest digest size length count startswith endswith startsWith includes"},
		{keys, "keys"},
		{dictionary(values), "values"},
		{dictionary(keyed), "items entries"},
		{onKnownPath(withName), "with_name"},
		{onKnownPath(withSuffix), "with_suffix"},
		{onKnownPath(makeDirectory), "mkdir"},
		{saveTo, "savefig to_csv to_excel to_parquet to_pickle to_netcdf"},
		{trim, "strip trim chomp"},
		{split, "split"},
		{joinItems, "join"},
		{replace, "replace replaceAll"},
		{formatMethod, "format"},
		{mapItems, "forEach map flatMap each each_with_index"},
		{filterItems, "filter select"},
		{eachItem, "reject"},
		{then, "then"},
		{subcommand, "add_parser"},
		{parsedOptions, "parse_args parse_intermixed_args opts"},
		{parsedPair, "parse_known_args"},
		{connect, "connect"},
		{listen, "on once"},
		{clientVerb, "get post put patch delete request fetch"},
		{transmit, "write send sendall end"},
		{query, "execute executemany executescript exec_driver_sql query exec run prepare raw sql do unsafe $executeRawUnsafe $queryRawUnsafe execute_sql statement"},
		{destroy, `drop_database dropDatabase drop_collection dropCollection drop_all delete_all destroy_all delete_many deleteMany flushall flushAll flushdb flushDb
			destroy_by delete_by drop_table drop_tables dropTable dropTableIfExists dropAllTables dropSchema drop_schema truncate_tables truncate_table deleteFrom
			delete_by_query deleteByQuery delete_collection deleteCollection delete_index deleteIndex delete_table delete_blob delete_blobs delete_container
			deleteBucket deleteObjects emptyBucket delete_object delete_bucket delete_objects delete_db_instance delete_db_cluster delete_stack delete_volume delete_cluster terminate_instances`},
	}
}

func pythonRows() []row {
	return []row{
		{removeFile, "os. remove unlink pathlib.Path. unlink"},
		{removeTree, "shutil. rmtree distutils.dir_util. remove_tree"},
		{writeFile, "os. truncate"},
		{permit(0), "os. chmod chown shutil. chown"},
		{openFile, "open io. open codecs. open gzip. open os. fdopen"},
		{moveFile, "os. rename renames replace shutil. move"},
		{copyFile, "shutil. copy copy2 copyfile copytree"},
		{changeDirectory, "os. chdir"},
		{asString(currentDirectory), "os. getcwd"},
		{currentDirectory, "Path. cwd pathlib.Path. cwd"},
		{constant(typePath, variable("HOME")), "Path. home pathlib.Path. home"},
		{constant(typeString, markTemp), "tempfile. mkdtemp mktemp"},
		{constant(typeFile, markTemp), "tempfile. TemporaryDirectory NamedTemporaryFile TemporaryFile"},
		{constant(typeString, "/tmp"), "tempfile. gettempdir"},
		{temporaryPair, "tempfile. mkstemp"},
		{joinPath, "Path pathlib. Path PosixPath PurePath"},
		{asString(joinPath), "os.path. join"},
		{mapPath(parent), "os.path. dirname"},
		{mapPath(expandHome), "os.path. expanduser"},
		{mapPath(expandVariables), "os.path. expandvars"},
		{absolutePath, "os.path. abspath realpath"},
		{glob, "glob. glob iglob"},
		{entries, "os. listdir"},
		{globUnder(""), "os. scandir"},
		{walk, "os. walk"},
		{runShell, "subprocess. run call check_call check_output Popen getoutput getstatusoutput os. system popen pty. spawn pexpect. run spawn asyncio. create_subprocess_shell"},
		{runArguments, "asyncio. create_subprocess_exec"},
		{replaceProcess, "os. execl execlp execv execvp execve execvpe"},
		{becomeUser, "os. setuid seteuid setreuid setresuid"},
		{evalCode, "exec eval"},
		{unpickle, "pickle. load loads marshal. loads"},
		{decode, "chr base64. b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes binascii. unhexlify a2b_base64 bytes. fromhex zlib. decompress gzip. decompress"},
		{decodeIfNamed, "codecs. decode"},
		{openURL, "urllib.request. urlopen Request urllib2. urlopen Request"},
		{download, "urllib.request. urlretrieve"},
		{verb, "requests. get head post put patch delete request httpx. get head post put patch delete request"},
		{connection, "http.client. HTTPConnection HTTPSConnection"},
		{openSocket, "socket. socket create_connection"},
		{openDatabase, "sqlite3. connect duckdb. connect sqlalchemy. create_engine"},
		{connectDatabase, "psycopg. connect psycopg2. connect pymysql. connect MySQLdb. connect mysql.connector. connect asyncpg. connect pyodbc. connect pymongo. MongoClient redis. Redis"},
		{constant(typeService, ""), `boto3. client resource Session boto3.session. Session redis. from_url StrictRedis redis.Redis. from_url
			google.cloud.storage. Client google.cloud.bigquery. Client google.cloud.firestore. Client firebase_admin.firestore. client supabase. create_client
			elasticsearch. Elasticsearch minio. Minio pinecone. Pinecone qdrant_client. QdrantClient kubernetes.client. CoreV1Api AppsV1Api`},
		{httpClient, "requests. Session httpx. Client AsyncClient aiohttp. ClientSession"},
		{configure, "settings. configure django.conf.settings. configure"},
		{deleteStatement, "sqlalchemy. delete sqlmodel. delete"},
		{getenv, "os. getenv"},
		{loadModule, "__import__ importlib. import_module"},
		{getattr, "getattr"},
		{toString, "str os. fspath"},
		{first, "int list sorted reversed set tuple dict compile os.path. normpath shlex. quote split textwrap. dedent sqlalchemy. text contextlib. closing"},
		{opaque, "len bool type isinstance hash"},
		{constant(typeString, unique), "os. getpid uuid. uuid1 uuid4 time. time time_ns secrets. token_hex"},
		{makeDirectory, "os. mkdir makedirs"},
		{openDescriptor, "os. open"},
		{fork, "os. fork"},
		{enumerate, "enumerate"},
		{mapItems, "map"},
		{show, "print sys.stdout. write pprint. pprint"},
	}
}

func javascriptRows() []row {
	return []row{
		{removeFile, "fs. unlink rm Deno. remove"},
		{removeDirectory, "fs. rmdir"},
		{removeTree, "rimraf del fs. remove emptyDir rimraf. sync rimraf"},
		{writeFile, "fs. writeFile appendFile createWriteStream truncate outputFile writeJson Deno. writeTextFile writeFile Bun. write"},
		{readFile, "fs. readFile createReadStream readJson Deno. readTextFile readFile Bun. file"},
		{openFile, "fs. open"},
		{permit(0), "fs. chmod chown"},
		{moveFile, "fs. rename move Deno. rename"},
		{copyFile, "fs. copyFile cp copy"},
		{changeDirectory, "process. chdir"},
		{asString(currentDirectory), "process. cwd Deno. cwd"},
		{constant(typeString, variable("HOME")), "os. homedir"},
		{constant(typeString, markTemp), "fs. mkdtemp Deno. makeTempDir makeTempFile"},
		{constant(typeString, "/tmp"), "os. tmpdir"},
		{gluePath, "path. join"},
		{asString(joinPath), "path. resolve"},
		{mapPath(parent), "path. dirname"},
		{glob, "glob fs. glob glob. sync glob fast-glob. sync"},
		{entries, "fs. readdir"},
		{runPipe, "$ child_process. exec shelljs. exec Bun. $ bun. $ zx. $ execa. $"},
		{runProgram, "execa child_process. spawn execFile execa. execa Bun. spawn Deno. Command"},
		{becomeUser, "process. setuid"},
		{evalCode, "eval Function vm. runInThisContext runInNewContext runInContext Script"},
		{decode, "atob String. fromCharCode zlib. gunzip inflate"},
		{decodeIfNamed, "Buffer. from"},
		{fetch, "fetch axios node-fetch http. get request https. get request"},
		{verb, "axios. get head post put patch delete"},
		{openSocket, "net. Socket connect createConnection createServer tls. connect"},
		{openDatabase, "better-sqlite3 sqlite3. Database sqlite. Database bun:sqlite. Database"},
		{openSequelize, "Sequelize sequelize. Sequelize"},
		{connectDatabase, "postgres pg. Client Pool mysql. createConnection mysql2. createConnection createPool mongodb. MongoClient"},
		{constant(typeService, ""), `ioredis redis. createClient @prisma/client. PrismaClient @supabase/supabase-js. createClient aws-sdk. S3 DynamoDB
			@aws-sdk/client-s3. S3 @google-cloud/storage. Storage firebase-admin. firestore firebase-admin/firestore. getFirestore @elastic/elasticsearch. Client`},
		{httpClient, "axios. create"},
		{parsedValues, "util. parseArgs"},
		{constant(typeTable, ""), "Map Set WeakMap WeakSet"},
		{taggedSQL, "sql @vercel/postgres. sql bun. sql"},
		{first, "drizzle-orm. sql"},
		{loadModule, "require import process. getBuiltinModule"},
		{toString, "String"},
		{first, "URL path. normalize util. promisify fs. realpath Array. from JSON. stringify"},
		{opaque, "Boolean"},
		{keys, "Object. keys"},
		{dictionary(values), "Object. values"},
		{dictionary(keyed), "Object. entries"},
		{constant(typeString, unique), "Date. now crypto. randomUUID"},
		{show, "console. log info error dir process.stdout. write"},
	}
}

func perlRows() []row {
	return []row{
		{removeAll(false), "unlink"},
		{removeAll(true), "rmtree remove_tree"},
		{writeFile, "truncate write_file"},
		{readFile, "read_file"},
		{permit(1), "chmod"},
		{openHandle, "open"},
		{moveFile, "rename move"},
		{copyFile, "copy"},
		{changeDirectory, "chdir"},
		{asString(currentDirectory), "cwd getcwd"},
		{constant(typeString, markTemp), "tempdir newdir tmpnam"},
		{temporaryPair, "tempfile"},
		{gluePath, "catfile catdir"},
		{glob, "glob"},
		{find, "find finddepth"},
		{runShell, "system exec readpipe"},
		{becomeUser, "setuid"},
		{evalCode, "eval"},
		{decode, "decode_base64 pack"},
		{fetch, "get getprint"},
		{openSocket, "socket INET"},
		{sprintf, "sprintf"},
		{joinItems, "join"},
		{mapItems, "map"},
		{eachItem, "grep"},
		{fork, "fork"},
		{shift, "shift"},
		{show, "print say"},
	}
}

func rubyRows() []row {
	return []row{
		{removeAll(false), "rm rm_f File. delete unlink FileUtils. rm rm_f remove remove_file safe_unlink"},
		{removeAll(true), "rm_r rm_rf FileUtils. rm_r rm_rf rmtree remove_dir remove_entry remove_entry_secure"},
		{writeFile, "File. write binwrite truncate IO. write"},
		{readFile, "File. read binread readlines foreach IO. read readlines"},
		{openFile, "open File. open new URI. open"},
		{permit(1), "File. chmod FileUtils. chmod"},
		{moveFile, "File. rename FileUtils. mv move"},
		{copyFile, "FileUtils. cp cp_r copy"},
		{changeDirectory, "Dir. chdir FileUtils. cd"},
		{asString(currentDirectory), "Dir. pwd getwd"},
		{constant(typeString, variable("HOME")), "Dir. home"},
		{constant(typeString, markTemp), "Dir. mktmpdir"},
		{constant(typeFile, markTemp), "Tempfile. new create open"},
		{constant(typeString, "/tmp"), "Dir. tmpdir"},
		{joinPath, "Pathname Pathname. new"},
		{gluePath, "File. join"},
		{mapPath(parent), "File. dirname"},
		{mapPath(expandHome), "File. expand_path"},
		{glob, "Dir. glob"},
		{entries, "Dir. children entries"},
		{runShell, "system exec spawn Process. spawn Open3. capture2 capture2e capture3 popen2 popen3"},
		{runPipe, "IO. popen"},
		{evalCode, "eval instance_eval"},
		{decode, "Base64. decode64 strict_decode64 urlsafe_decode64"},
		{verb, "Net.HTTP. get get_response post post_form"},
		{openSocket, "TCPSocket. new open TCPServer. new"},
		{openDatabase, "SQLite3.Database. new open"},
		{connectDatabase, "PG. connect Mysql2.Client. new"},
		{first, "URI URI. parse"},
		{sprintf, "sprintf format"},
		{fork, "fork Process. fork"},
		{show, "puts print p pp"},
	}
}

func phpRows() []row {
	return []row{
		{removeFile, "unlink"},
		{writeFile, "file_put_contents"},
		{readFile, "file_get_contents readfile file"},
		{openFile, "fopen"},
		{moveFile, "rename"},
		{copyFile, "copy"},
		{changeDirectory, "chdir"},
		{constant(typeString, markTemp), "tempnam"},
		{constant(typeString, "/tmp"), "sys_get_temp_dir"},
		{glob, "glob"},
		{entries, "scandir"},
		{runShell, "system exec shell_exec passthru popen proc_open"},
		{evalCode, "eval"},
		{decode, "base64_decode hex2bin gzinflate str_rot13"},
		{openSocket, "fsockopen stream_socket_client"},
		{getenv, "getenv"},
		{first, "escapeshellarg"},
		{sprintf, "sprintf"},
		{mapItems, "array_map"},
	}
}

func awkRows() []row {
	return []row{{runShell, "system"}, {sprintf, "sprintf"}}
}
